<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-shapewire+json">
    <comment>Shapewire graph</comment>
    <sub-class-of type="application/json"/>
    <icon name="shapewire"/>
    <!-- Lighter than JSON's own pattern, so that only a file that opens with the format's key is claimed. -->
    <glob pattern="*.json" weight="40"/>
    <magic priority="80">
      <match type="string" offset="0" value="{">
        <match type="string" offset="1:16" value="&quot;shapewire&quot;:"/>
      </match>
    </magic>
  </mime-type>
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <icon name="shapewire"/>
    <glob pattern="*.onnx"/>
  </mime-type>
  <mime-type type="application/x-tflite">
    <comment>TFLite model</comment>
    <icon name="shapewire"/>
    <glob pattern="*.tflite"/>
    <magic priority="60">
      <match type="string" offset="4" value="TFL3"/>
    </magic>
  </mime-type>
</mime-info>
