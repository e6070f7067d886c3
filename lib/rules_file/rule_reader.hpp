#pragma once

#include <memory>
#include <vector>

#include "inorder/options.hpp"
#include "inorder/rule.hpp"
#include "json_rule.hpp"
#include "source.hpp"

namespace inorder::rules_file {

/// A rule, and where its parts stand in the file.
struct WrittenRule {
  Rule rule{};
  std::shared_ptr<const JsonRule> json{};
  const Node* table = nullptr;
  std::vector<const Node*> statement_nodes{};  ///< One for each of `json->statements`.
};

/// Reads each `[[rule]]`, adds its paths to the format, and refuses what is wrong with it alone,
/// short of what `Rules::find_fault` and a database can tell.
std::vector<WrittenRule> read_rules(const Source& source, const std::shared_ptr<Format>& format,
                                    const Options& options);

/// A template that builds exactly one text, unless `may_be_optional` lets it build none.
Template single_template(const Source& source, const Node& node, Paths& paths,
                         bool may_be_optional = false);

}  // namespace inorder::rules_file
