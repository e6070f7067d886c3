inorder_test(simulation)
# Unlike other tests, this one spends much of its time in its own code.
target_compile_options(simulation_test PRIVATE -O1)
