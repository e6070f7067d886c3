inorder_test(inspect)
