#include "app/pictures/graph_picture.h"

#include <gmock/gmock.h>

#include <QGuiApplication>
#include <QImage>
#include <QProcess>
#include <QXmlStreamReader>

#include "core/io/files.h"
#include "tests/support/scratch.h"

namespace sw {
namespace {

using testing::Contains;
using testing::HasSubstr;

Graph chainOf(const std::vector<std::string>& ids) {
    Patch patch;
    patch.put({.id = ids[0], .op = "input", .attrs = {{"dtype", "float32"}, {"shape", Value::List{"<n>", 3}}}});
    for (size_t k = 1; k < ids.size(); ++k) patch.put({.id = ids[k], .op = "identity", .inputs = {{ids[k - 1]}}});
    Graph graph;
    graph.apply(patch);
    return graph;
}

Graph chainOfLength(int length) {
    std::vector<std::string> ids(length);
    for (int k = 0; k < length; ++k) ids[k] = "node " + std::to_string(k);
    return chainOf(ids);
}

std::vector<std::string> textsIn(const QByteArray& svg) {
    std::vector<std::string> texts;
    QXmlStreamReader xml(svg);
    while (!xml.atEnd())
        if (xml.readNext() == QXmlStreamReader::StartElement && xml.name() == u"text")
            texts.push_back(xml.readElementText().toStdString());
    EXPECT_FALSE(xml.hasError()) << xml.errorString().toStdString();
    return texts;
}

class Drawings : public testing::Test {
protected:
    static void SetUpTestSuite() {
        static int count = 1;
        static std::array<char*, 2> arguments{const_cast<char*>("drawings")};
        qputenv("QT_QPA_PLATFORM", "offscreen");
        if (!qGuiApp) new QGuiApplication(count, arguments.data());
    }

    test::Scratch scratch;
    const std::vector<std::string> awkward{R"(<b>"x"&\)", R"(\N&amp;)", "größe"};
};

TEST_F(Drawings, UsersTextStaysTextInSvg) {
    std::vector<std::string> ids = awkward;
    ids.emplace_back("bell\a");
    writeDrawing(chainOf(ids), scratch / "graph.svg");
    const std::vector<std::string> texts = textsIn(QByteArray::fromStdString(readFile(scratch / "graph.svg")));
    EXPECT_THAT(texts, testing::IsSupersetOf(awkward));
    EXPECT_THAT(texts, Contains("<n>×3"));
}

TEST_F(Drawings, UsersTextStaysTextThroughGraphviz) {
    writeDrawing(chainOf(awkward), scratch / "graph.dot");
    QProcess graphviz;
    graphviz.start("dot", {"-Tsvg", (scratch / "graph.dot").c_str()});
    ASSERT_TRUE(graphviz.waitForFinished(-1));
    const std::vector<std::string> texts = textsIn(graphviz.readAllStandardOutput());
    EXPECT_THAT(texts, testing::IsSupersetOf(awkward));
    EXPECT_THAT(texts, Contains(HasSubstr("float32 <n>×3")));
}

TEST_F(Drawings, ALongGraphIsBrokenIntoLinesAndAVastOneRefused) {
    writeDrawing(chainOfLength(100), scratch / "long.png");
    const QImage picture((scratch / "long.png").c_str());
    EXPECT_GT(picture.height() * 6, picture.width());
    EXPECT_THAT([&] { writeDrawing(chainOfLength(15000), scratch / "vast.png"); },
                testing::ThrowsMessage<Error>(HasSubstr(".svg")));
    EXPECT_FALSE(std::filesystem::exists(scratch / "vast.png"));
}

TEST_F(Drawings, EmptyAndBrokenGraphsAreDrawnToo) {
    writeDrawing({}, scratch / "empty.png");
    EXPECT_FALSE(QImage((scratch / "empty.png").c_str()).isNull());
    Graph broken;
    broken.apply(Patch().put({.id = "loop", .op = "mystery", .inputs = {{"loop", 3}, {"gone"}, {}}}));
    for (const char* name : {"broken.svg", "broken.dot"}) {
        writeDrawing(broken, scratch / name);
        EXPECT_THAT(readFile(scratch / name), HasSubstr("mystery"));
    }
}

}  // namespace
}  // namespace sw
