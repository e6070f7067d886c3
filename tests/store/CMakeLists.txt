inorder_test(store)
# A few tests reach inside: the library's own migrations, and the hash that the format depends on.
target_include_directories(store_test PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(store_test PRIVATE FORMATS="${CMAKE_CURRENT_SOURCE_DIR}/formats")
