find_package(simdjson REQUIRED)
find_package(tomlplusplus REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(inorder_rules_file ${sources})
add_library(inorder::rules_file ALIAS inorder_rules_file)
target_link_libraries(inorder_rules_file
  PUBLIC inorder::inorder
  PRIVATE simdjson::simdjson tomlplusplus::tomlplusplus)
