#pragma once

#include <QString>
#include <string_view>

namespace sw {

inline QString toQString(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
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
