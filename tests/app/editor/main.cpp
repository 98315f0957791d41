#include <gtest/gtest.h>

#include <QApplication>

#include "app/editor/window/appearance.h"
#include "tests/support/scratch.h"

int main(int argc, char** argv) {
    // Whatever desktop runs the tests, they use none of its screen, dialogs or settings.
    const sw::test::Scratch settings;
    qputenv("XDG_CONFIG_HOME", settings.path().c_str());
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("QT_LOGGING_RULES", "default.warning=false");
    testing::InitGoogleTest(&argc, argv);
    // A death test's program must leave its files where this one looks, and where they will be removed.
    if (!qEnvironmentVariableIsSet("SHAPEWIRE_UNDER_TEST")) {
        qputenv("SHAPEWIRE_UNDER_TEST", "1");
        qputenv("XDG_DATA_HOME", settings.path().c_str());
        qputenv("TMPDIR", settings.path().c_str());
    }
    const QApplication application(argc, argv);
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    QApplication::setOrganizationName("shapewire");
    sw::editor::applyAppearance(sw::editor::Appearance::Light);
    return RUN_ALL_TESTS();
}
