target_sources(fc_daemon PRIVATE
               discovery.cpp discovery_text.cpp file/clip.cpp file/file_source.cpp file/mapped_file.cpp
               file/y4m.cpp paced_source.cpp pattern_rows.cpp pattern_source.cpp source_opener.cpp v4l2/control.cpp
               v4l2/control_calls.cpp v4l2/control_keeper.cpp v4l2/device.cpp v4l2/edid.cpp v4l2/finder.cpp
               v4l2/format.cpp frame_clock.cpp v4l2/input.cpp v4l2/loss_counter.cpp v4l2/modes.cpp
               v4l2/negotiation.cpp v4l2/queue.cpp rate_meter.cpp v4l2/signal.cpp v4l2/system.cpp
               v4l2/tegra.cpp v4l2/v4l2_sensor.cpp v4l2/v4l2_source.cpp way_chooser.cpp)
