<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.shapewire.editor</id>
  <name>Shapewire</name>
  <summary>Edit, check and run graphs of tensor operators</summary>
  <description>
    <p>
      Shapewire is a node editor for tensor graphs. Wire operators, watch shapes and values follow each edit, and read
      exactly why a graph is wrong.
    </p>
    <p>Graphs run on Vulkan or the CPU, in the editor or headless from JSON, and travel to and from other tools as ONNX or TFLite.</p>
  </description>
  <launchable type="desktop-id">shapewire-editor.desktop</launchable>
  <provides>
    <binary>shapewire</binary>
    <binary>shapewire-editor</binary>
    <mediatype>application/x-shapewire+json</mediatype>
    <mediatype>application/x-onnx</mediatype>
    <mediatype>application/x-tflite</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
