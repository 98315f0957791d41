#pragma once

#include <QString>
#include <cmath>
#include <string_view>

namespace sw {

inline QString toQString(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// To about so many digits, but a whole number in full, and no exponent where plain digits are as short.
inline QString numberText(double value, int digits) {
    const double magnitude = std::abs(value);
    const bool isPlain =
        value == std::trunc(value) ? magnitude < 1e10 : magnitude >= std::pow(10, digits) - 0.5 && magnitude < 1e7;
    return isPlain ? QString::number(value, 'f', 0) : QString::number(value, 'g', digits);
}

/// Tooltips guess whether text is markup. This one shows as written, whatever a user put in it.
inline QString plainTip(const QString& text) {
    return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

/// For menus and buttons, where a lone ampersand marks a key.
inline QString plainLabel(QString text) {
    return text.replace('&', "&&");
}

}  // namespace sw
