inorder_test(worker)
