inorder_test(faults)
