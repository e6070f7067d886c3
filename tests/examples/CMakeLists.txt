if(NOT INORDER_EXAMPLES)
  return()
endif()
find_program(NATS_SERVER nats-server PATHS /usr/sbin REQUIRED)

inorder_test(examples chat_rules payments_rules gateway_rules)
add_dependencies(examples_test chat_example payments_example gateway_example)
target_compile_definitions(examples_test PRIVATE
  CHAT="$<TARGET_FILE:chat_example>"
  PAYMENTS="$<TARGET_FILE:payments_example>"
  GATEWAY="$<TARGET_FILE:gateway_example>"
  NATS_SERVER="${NATS_SERVER}")
