#pragma once

#include <QString>

#include "app/pictures/theme.h"

class QFrame;
class QGridLayout;
class QLabel;
class QPushButton;
class QScrollArea;
class QVBoxLayout;
class QWidget;

// Small parts that the panels share. A `role` picks a look in the style sheet.
namespace sw::editor {

/// Shows its text as written, never as markup.
QLabel* makeLabel(const QString& text, const char* role = "");
/// Likewise, wrapped.
QLabel* makeParagraph(const QString& text, const char* role = "");
/// Likewise, on one line that loses its middle if there is no room. The tooltip then has all of it.
QLabel* makeShortLine(const QString& text, const char* role = "");
QPushButton* makeButton(const QString& text, const char* role);

QVBoxLayout* makePanelLayout(QWidget* panel);
/// It deletes itself when it closes.
QFrame* makeSearchPopup(QWidget& parent, QLabel* title, QWidget* list);
inline constexpr int formRowHeight = 24;
/// Labels in its first column, and fields in its second.
QGridLayout* makeFormGrid(QWidget* form);
QLabel* makeRowLabel(const QString& name);
/// Scrolls up and down only.
QScrollArea* makeScroller(QWidget* content);

void setRole(QWidget& widget, const char* role);
const Theme& themeOf(const QWidget& widget);

}  // namespace sw::editor
