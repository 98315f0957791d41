#pragma once

#include <QColor>
#include <QFont>

namespace sw {

enum class Family;

/// The colours of a drawn graph and of the window around it.
struct Theme {
    static const Theme& light();
    static const Theme& dark();

    QColor colourOf(Family family) const;

    bool isDark = false;
    QColor canvas;
    QColor grid;
    QColor panel;
    QColor field;
    QColor card;
    QColor border;
    QColor text;
    QColor mutedText;
    QColor wire;
    QColor accent;
    QColor error;
    QColor warning;
    QColor success;
};

/// `amount` 0 gives `from`, and 1 gives `to`.
QColor blend(const QColor& from, const QColor& to, float amount);

/// Sized in pixels and unhinted, so that text keeps its proportions at any zoom.
QFont drawingFont(int pixels, QFont::Weight weight = QFont::Normal);
QFont fixedFont(int pixels);

}  // namespace sw
