find_package(simdjson REQUIRED)
find_package(tomlplusplus REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(inorder_rules_file ${sources})
add_library(inorder::rules_file ALIAS inorder_rules_file)
target_link_libraries(inorder_rules_file
  PUBLIC inorder::inorder
  PRIVATE simdjson::simdjson tomlplusplus::tomlplusplus)
set_target_properties(inorder_rules_file PROPERTIES
  EXPORT_NAME rules_file
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
