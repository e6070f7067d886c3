if(NOT TARGET inorder_command)
  return()
endif()
find_package(tomlplusplus REQUIRED)
inorder_test(check inorder::rules_file tomlplusplus::tomlplusplus)
add_dependencies(check_test inorder_command)
target_compile_definitions(check_test PRIVATE
  INORDER_COMMAND="$<TARGET_FILE:inorder_command>"
  INORDER_SCENARIOS="${PROJECT_SOURCE_DIR}/tests/scenarios")
