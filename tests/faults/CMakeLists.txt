inorder_test(faults)
target_include_directories(faults_test PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(faults_test PRIVATE FORMATS="${PROJECT_SOURCE_DIR}/tests/store/formats")
