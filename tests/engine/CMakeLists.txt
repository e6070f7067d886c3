inorder_test(engine)
