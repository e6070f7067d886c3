inorder_test(platforms)
target_include_directories(platforms_test PRIVATE ${PROJECT_SOURCE_DIR}/lib)
