#pragma once

#include <QSplitter>
#include <QTimer>

class QStackedWidget;
class QTabBar;

namespace sw::editor {

struct WindowParts;

/// The canvas and the panels around it, each of which takes room only while it has something to show.
class Workspace : public QSplitter {
public:
    enum class Panel { Left, Right, Problems, Table };

    explicit Workspace(const WindowParts& parts);

    void toggle(Panel panel);
    /// The viewer alone, or all as it was.
    void toggleViewerFilling();
    /// Shows whichever panel holds this part, and gives it the focus.
    void goTo(QWidget* part);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    QWidget* makeLeftPanel();
    void followProblems();
    /// The right panel is narrow while it has only the summary to show, and wide for several values.
    void shareWidth();

    const WindowParts& parts_;
    QTabBar* tabs_;
    QWidget* left_;
    QSplitter* middle_;
    QSplitter* right_;
    /// The width that the user gave the right panel.
    int usualWidth_;
    int appliedWidth_ = 0;
    bool hadProblems_ = false;
    bool isLeftDragged_ = false;
    /// What was hidden so that the viewer could fill the window, and the widths before.
    std::vector<QWidget*> displaced_;
    QList<int> widthsBefore_;
    QTimer patience_;
};

}  // namespace sw::editor
