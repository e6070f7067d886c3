find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_library(ROCKSDB_LIBRARY rocksdb)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT ROCKSDB_LIBRARY)
  list(FILTER sources EXCLUDE REGEX "rocksdb")
endif()

add_executable(inorder_bench ${sources})
add_dependencies(inorder_bench inorder_command)
target_link_libraries(inorder_bench PRIVATE inorder::rules_file inorder::c fmt::fmt CLI11::CLI11)
# It shares the planted bugs, and the running of programs, with the tests.
target_include_directories(inorder_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(inorder_bench PRIVATE INORDER_COMMAND="$<TARGET_FILE:inorder_command>")
# Its own fsync and fdatasync count the calls of every library.
set_target_properties(inorder_bench PROPERTIES ENABLE_EXPORTS ON)
if(ROCKSDB_LIBRARY)
  target_link_libraries(inorder_bench PRIVATE ${ROCKSDB_LIBRARY})
  target_compile_definitions(inorder_bench PRIVATE WITH_ROCKSDB)
endif()
if(INORDER_SERVE)
  target_compile_definitions(inorder_bench PRIVATE WITH_SERVE INORDER_BINARY=INORDER_COMMAND)
endif()
