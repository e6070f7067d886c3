# Each page of the manual is a test. Its whole C++ programs are cut out and built here.
if(NOT TARGET inorder_command)
  return()
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
add_custom_target(docs_test DEPENDS inorder_command)

foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  file(READ ${page} rest)
  set(count 0)
  string(FIND "${rest}" "\n```cpp\n" start)
  while(NOT start EQUAL -1)
    math(EXPR count "${count} + 1")
    math(EXPR start "${start} + 8")
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(FIND "${rest}" "```" length)
    string(SUBSTRING "${rest}" 0 ${length} program)
    file(CONFIGURE OUTPUT ${name}-${count}.cpp CONTENT "@program@" @ONLY)
    add_executable(${name}-${count} ${CMAKE_CURRENT_BINARY_DIR}/${name}-${count}.cpp)
    target_link_libraries(${name}-${count} PRIVATE inorder::rules_file GTest::gmock GTest::gtest_main)
    target_compile_options(${name}-${count} PRIVATE -O0)
    add_dependencies(docs_test ${name}-${count})
    string(FIND "${rest}" "\n```cpp\n" start)
  endwhile()

  add_test(NAME docs/${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-page ${page} $<TARGET_FILE_DIR:inorder_command>
                   ${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()
