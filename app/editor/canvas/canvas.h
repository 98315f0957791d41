#pragma once

#include <QWidget>

#include "app/editor/canvas/camera.h"
#include "app/editor/canvas/emphasis.h"
#include "app/editor/canvas/gesture.h"
#include "app/editor/document/editing.h"

class QLabel;

namespace sw::editor {

class Previews;

/// Where a new node should go, and what it should be wired to.
struct Placement {
    QPointF at;
    Wire source;
    std::vector<InputPort> targets;
    /// The wires from `source` that it should be put into.
    std::vector<Hit> wires;
};

/// Shows a document's graph, and turns the pointer into gestures on it.
class Canvas : public QWidget {
    Q_OBJECT

public:
    Canvas(Document& document, Previews& previews);
    ~Canvas() override;

    Document& document() const { return document_; }
    const Scene& scene() const { return scene_; }
    const Theme& theme() const;
    const Emphasis& emphasis() const { return emphasis_; }

    const Camera& camera() const { return camera_; }
    void setCamera(const Camera& camera);
    void zoomBy(double factor);
    void fit(const std::vector<Slot>& boxes);
    void fitEverything();
    /// Moves the view as little as it takes to show the box legibly. For a node, it enters whichever group it must.
    void reveal(Slot slot);
    /// In the scene: the pointer if it is over the canvas, else the middle of the view.
    QPointF pointOfInterest() const;
    /// On the wires under this point of the scene, if there are any.
    Placement placementAt(QPointF point) const;

    /// A frame is selected in place of any nodes.
    std::optional<Frame> selectedFrame() const;
    /// By its index; -1 selects none.
    void selectFrame(int index);

    /// Wires do not make way for this box until the gesture ends.
    void lift(Slot box) { scene_.lift(box); }
    /// Marks the nodes and wires that a drop would go to, until the graph changes or the gesture ends.
    void showDropTargets(std::vector<Hit> targets);
    /// Fixed-width text in a corner, until the gesture ends or the selection changes. Empty text hides it.
    /// It looks like a refusal, unless it is a prompt.
    void showHint(const QString& text, bool isPrompt = false);

Q_SIGNALS:
    void searchRequested(const sw::editor::Placement& placement);
    void renameRequested();
    /// By a double click on an input port.
    void portEntryRequested(sw::Slot box, int port);
    void frameSelectionChanged();
    void viewChanged();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    Hit hitAt(QPointF onScreen) const;
    QString tipAt(QPointF onScreen) const;
    /// Shows another graph or group, as it was last seen or else fitted.
    void arrive();
    void showOpeningView();
    void refresh();
    /// Ends the gesture, and hands it over to be finished or cancelled.
    std::unique_ptr<Gesture> takeGesture();

    Document& document_;
    Previews& previews_;
    Scene scene_;
    Emphasis emphasis_{document_};
    Camera camera_;
    std::unique_ptr<Gesture> gesture_;
    std::vector<Hit> dropTargets_;
    Qt::MouseButton gestureButton_ = Qt::NoButton;
    int selectedFrame_ = -1;
    bool spaceHeld_ = false;
    /// Until the user does something, the view follows the window's size.
    bool untouched_ = true;
    /// Until it is painted, it follows the panels' sizes too.
    bool unseen_ = true;
    int windowWidth_ = 0;
    QSize fittedSize_;
    Location location_;
    /// Of the places that were left after the view had been moved.
    std::vector<std::pair<Location, Camera>> camerasLeft_;
    QLabel* hint_;
};

}  // namespace sw::editor
