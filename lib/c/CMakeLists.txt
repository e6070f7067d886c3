# The C interface. It is always a shared library, which is what other languages load.
if(NOT TARGET inorder_rules_file)
  return()
endif()

add_library(inorder_c SHARED boundary.cpp config.cpp sql.cpp store.cpp)
add_library(inorder::c ALIAS inorder_c)
target_compile_definitions(inorder_c PRIVATE INORDER_C_BUILD)
target_include_directories(inorder_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(inorder_c PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(inorder_c PRIVATE $<BUILD_INTERFACE:inorder::rules_file>)
set_target_properties(inorder_c PROPERTIES
  EXPORT_NAME c
  CXX_VISIBILITY_PRESET hidden
  VERSION 1.0.0
  SOVERSION 1)  # Of inorder.h, which later releases only add to.
if(UNIX AND NOT APPLE)
  # Otherwise the C++ that is linked into it would be exported too.
  target_link_options(inorder_c PRIVATE
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()

if(NOT INORDER_INSTALL)
  return()
endif()
if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
  set_target_properties(inorder_c PROPERTIES
                        INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
endif()
# A package of its own, so that a C program needs none of the C++ dependencies to find it.
install(TARGETS inorder_c EXPORT inorder_c)
install(EXPORT inorder_c NAMESPACE inorder:: FILE inorder-c-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/inorder-c)
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(inorder-c.pc.in inorder-c.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/inorder-c.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
