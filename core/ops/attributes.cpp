#include "core/ops/attributes.h"
