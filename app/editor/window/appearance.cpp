#include "app/editor/window/appearance.h"

#include <QApplication>
#include <QFile>
#include <QIcon>
#include <QPalette>
#include <QSettings>

#include "app/pictures/theme.h"

namespace sw::editor {
namespace {

QPalette paletteOf(const Theme& theme) {
    QPalette palette(theme.field, theme.panel);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.wire);
    }
    palette.setColor(QPalette::Base, theme.panel);
    palette.setColor(QPalette::AlternateBase, theme.field);
    palette.setColor(QPalette::ToolTipBase, theme.card);
    palette.setColor(QPalette::PlaceholderText, theme.mutedText);
    palette.setColor(QPalette::Highlight, theme.accent);
    palette.setColor(QPalette::HighlightedText, theme.panel);
    palette.setColor(QPalette::Link, theme.accent);
    return palette;
}

QString styleSheetOf(const Theme& theme) {
    QFile file(":/editor.qss");
    file.open(QIODevice::ReadOnly);
    QString sheet = file.readAll();
    const std::initializer_list<std::pair<const char*, QColor>> colours{
        {"@panel", theme.panel},     {"@field", theme.field},
        {"@card", theme.card},       {"@border", theme.border},
        {"@text", theme.text},       {"@muted", theme.mutedText},
        {"@accent", theme.accent},   {"@error", theme.error},
        {"@warning", theme.warning}, {"@chosen", blend(theme.panel, theme.accent, 0.18F)}};
    for (const auto& [name, colour] : colours) sheet.replace(name, colour.name());
    return sheet;
}

}  // namespace

Appearance savedAppearance() {
    return static_cast<Appearance>(std::clamp(QSettings().value("appearance").toInt(), 0, 2));
}

void saveAppearance(Appearance appearance) {
    QSettings().setValue("appearance", static_cast<int>(appearance));
}

void applyAppearance(Appearance appearance) {
    // Qt 6.4 tells of a dark desktop only through the palette that it starts with.
    static const bool systemIsDark = [] {
        const bool dark = QApplication::palette().color(QPalette::Window).lightness() < 128;
        QApplication::setStyle("Fusion");
        QApplication::setWindowIcon(QIcon(":/icons/shapewire.svg"));
        QFont font = drawingFont(13);
        font.setHintingPreference(QFont::PreferVerticalHinting);
        QApplication::setFont(font);
        return dark;
    }();
    const bool dark = appearance == Appearance::System ? systemIsDark : appearance == Appearance::Dark;
    const Theme& theme = dark ? Theme::dark() : Theme::light();
    QApplication::setPalette(paletteOf(theme));
    qApp->setStyleSheet(styleSheetOf(theme));
}

}  // namespace sw::editor
