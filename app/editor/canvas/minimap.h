#pragma once

#include <QTimer>

#include "app/editor/canvas/canvas.h"

namespace sw::editor {

/// The whole graph in a corner of the canvas, while some of it is out of view. A click or a drag moves the view.
class Minimap : public QWidget {
public:
    explicit Minimap(Canvas& canvas);

    void setWanted(bool wanted);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    void measure();
    void follow();
    void drawPicture();

    Canvas& canvas_;
    /// Drawing visits every node, so it waits for a pause in the editing.
    QTimer pause_;
    QRectF bounds_;
    /// Each axis has its own scale, or a long model would be a line.
    QTransform fromScene_;
    /// Null when it is out of date.
    QImage picture_;
    const Theme* pictureTheme_ = nullptr;
    bool wanted_ = true;
};

}  // namespace sw::editor
