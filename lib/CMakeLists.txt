# Each migration becomes one string in a generated list. Files with the same number are parts of one.
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/*.sql)
set(literals "")
set(previous 001)
foreach(migration IN LISTS migrations)
  cmake_path(GET migration FILENAME name)
  string(SUBSTRING ${name} 0 3 number)
  if(NOT number STREQUAL previous)
    string(APPEND literals ",\n")
  endif()
  set(previous ${number})
  file(SIZE ${migration} size)
  if(size GREATER 16000)
    message(FATAL_ERROR "${name} is too long for one of MSVC's string literals: split it in parts.")
  endif()
  file(READ ${migration} sql)
  string(APPEND literals "R\"sql(${sql})sql\"\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${migrations})
file(CONFIGURE OUTPUT generated/migrations.inc CONTENT "@literals@" @ONLY)

# What the libraries and the command all need, and none of them exports. Link it to get a copy.
file(GLOB base_sources CONFIGURE_DEPENDS os/*.cpp text/*.cpp)
add_library(inorder_base OBJECT ${base_sources})
target_compile_features(inorder_base PUBLIC cxx_std_20)
target_include_directories(inorder_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(inorder_base PUBLIC Boost::headers)
set_target_properties(inorder_base PROPERTIES POSITION_INDEPENDENT_CODE ON)

file(GLOB sources CONFIGURE_DEPENDS
     model/*.cpp decide/*.cpp db/*.cpp storage/*.cpp engine/*.cpp inspect/*.cpp store/*.cpp
     worker/*.cpp check/*.cpp)
add_library(inorder ${sources})
add_library(inorder::inorder ALIAS inorder)
set_target_properties(inorder PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_compile_features(inorder PUBLIC cxx_std_20)
target_include_directories(inorder
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(inorder PUBLIC SQLiteCpp SQLite::SQLite3 Boost::headers Threads::Threads
                      PRIVATE $<BUILD_INTERFACE:inorder_base>)
set_target_properties(inorder PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
