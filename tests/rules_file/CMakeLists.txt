if(TARGET inorder::rules_file)
  inorder_test(rules_file inorder::rules_file)
endif()
