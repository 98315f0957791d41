#pragma once

#include <QWidget>

#include "app/editor/window/file_commands.h"

class QGridLayout;

namespace sw::editor {

/// What an empty canvas shows: how to begin, the examples and the recent files.
class Welcome : public QWidget {
public:
    /// Centres itself on `canvas`, and shows itself whenever the graph is empty.
    Welcome(QWidget& canvas, Document& document, FileCommands& files);

private:
    void refresh();
    void addLink(int column, int row, const QString& text, const std::function<void()>& action);

    Document& document_;
    FileCommands& files_;
    QGridLayout* links_;
};

}  // namespace sw::editor
