#include "core/formats/tflite/rules.h"

namespace sw::tflite {

const Rules& allRules() {
    static const Rules all = [] {
        Rules rules;
        for (const auto add : {addElementwiseRules, addProductRules, addWindowRules, addReductionRules, addShapeRules,
                               addSliceRules, addControlRules})
            add(rules);
        return rules;
    }();
    return all;
}

}  // namespace sw::tflite
