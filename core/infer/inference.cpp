#include "core/infer/inference.h"
