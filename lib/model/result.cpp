#include "inorder/result.hpp"
