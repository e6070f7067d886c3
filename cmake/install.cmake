if(INORDER_COMMAND AND TARGET inorder_command)
  install(TARGETS inorder_command)
endif()
