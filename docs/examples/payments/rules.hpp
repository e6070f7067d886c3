#pragma once

#include <inorder/options.hpp>
#include <inorder/rules.hpp>

#include "payments.pb.h"

namespace payments {

/// Three ways to cope with an outcome that overtakes its payment, side by side. Each fills in its
/// own rows of `payments`, and has a rule named after it for the outcomes. A real app picks one.
inorder::Rules rules();
inorder::Options options();

/// The delivered message, in the binary wire format.
inorder::Event event_from(const Delivery& delivery);

inorder::Time time_from(const google::protobuf::Timestamp& timestamp);

}  // namespace payments
