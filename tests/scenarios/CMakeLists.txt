if(NOT TARGET inorder_command)
  return()
endif()
inorder_test(scenarios inorder::rules_file)
add_dependencies(scenarios_test inorder_command)
target_include_directories(scenarios_test PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(scenarios_test PRIVATE
  INORDER_BINARY="$<TARGET_FILE:inorder_command>" SCENARIOS="${CMAKE_CURRENT_SOURCE_DIR}")
