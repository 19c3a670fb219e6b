# Four built-in test patterns: needs no camera and no GPU.
x-bars: &bars
  pattern: bars
  size: 1920x1080
  fps: 60

cameras:
  front: *bars
  rear: *bars
  left: *bars
  right: *bars
