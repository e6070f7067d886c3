inorder_test(processes)
