#pragma once

#include <QActionGroup>
#include <QToolButton>

#include "app/editor/viewer/previews.h"

namespace sw::editor {

/// A button that says where previews run, with a menu to change that.
class BackendChooser : public QToolButton {
public:
    explicit BackendChooser(Previews& previews);

private:
    QAction* addChoice(const QString& title, BackendChoice choice);
    /// Where there are several to choose from.
    void listDevices();
    void refresh();

    Previews& previews_;
    QActionGroup* choices_;
    bool hasListedDevices_ = false;
};

}  // namespace sw::editor
