rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data:
    talkdown_bundle_sha256: 
      ca1d7bc173636ce7c6f44eeb2569de7b228420304f58da1c821213e4bad0f9c2
    talkdown_format: '1'
  duration:
    nanoseconds: 10000015000
  files:
  - duration:
      nanoseconds: 10000015000
    message_count: 113
    path: flight.mcap
    starting_time:
      nanoseconds_since_epoch: 1799083338245867258
  message_count: 113
  relative_file_paths:
  - flight.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1799083338245867258
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /talkdown/journal/info
      offered_qos_profiles: ''
      serialization_format: cdr
      type: talkdown_interfaces/msg/FlightInfo
      type_description_hash: 
        RIHS01_7b4011db638a2f08cfd5c18c048e540dfb8715ca14701d382e1032f285b4439b
  - message_count: 21
    topic_metadata:
      name: /talkdown/state
      offered_qos_profiles: ''
      serialization_format: cdr
      type: talkdown_interfaces/msg/FlightState
      type_description_hash: 
        RIHS01_746a3833626c176351faf8a42720a0b08821a842aeb5614edd4789202cc62447
  - message_count: 21
    topic_metadata:
      name: /talkdown/fix
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/NavSatFix
      type_description_hash: 
        RIHS01_62223ab3fe210a15976021da7afddc9e200dc9ec75231c1b6a557fc598a65404
  - message_count: 21
    topic_metadata:
      name: /talkdown/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: 
        RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 14
    topic_metadata:
      name: /talkdown/camera/camera_info
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CameraInfo
      type_description_hash: 
        RIHS01_b3dfd68ff46c9d56c80fd3bd4ed22c7a4ddce8c8348f2f59c299e73118e7e275
  - message_count: 14
    topic_metadata:
      name: /talkdown/camera/image_raw/compressed
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CompressedImage
      type_description_hash: 
        RIHS01_15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a
  - message_count: 6
    topic_metadata:
      name: /talkdown/journal/dialog
      offered_qos_profiles: ''
      serialization_format: cdr
      type: talkdown_interfaces/msg/Utterance
      type_description_hash: 
        RIHS01_77ad35e40882f78fca8a9dd6c1858257c5ebe9a4db4bd51c0b1bfe7393d4f6a6
  - message_count: 5
    topic_metadata:
      name: /talkdown/journal/consultations
      offered_qos_profiles: ''
      serialization_format: cdr
      type: talkdown_interfaces/msg/Consultation
      type_description_hash: 
        RIHS01_0a2bac0ae6d30d717f489c916176a8e6613e1e7b9d0324a900243da8a614d9de
  - message_count: 3
    topic_metadata:
      name: /talkdown/perception/frame
      offered_qos_profiles: ''
      serialization_format: cdr
      type: talkdown_interfaces/msg/Frame
      type_description_hash: 
        RIHS01_f61f44907cbc7fd4072cb6ffd1b3871d7924775b8c223f54d08f7b07437bfd39
  - message_count: 3
    topic_metadata:
      name: /talkdown/perception/detections
      offered_qos_profiles: ''
      serialization_format: cdr
      type: talkdown_interfaces/msg/Detections
      type_description_hash: 
        RIHS01_daac28b3ec83e67baf993922f7453cf48e48bc33104a9f2d2b86d645b7641038
  - message_count: 3
    topic_metadata:
      name: /talkdown/journal/verdicts
      offered_qos_profiles: ''
      serialization_format: cdr
      type: talkdown_interfaces/msg/Verdict
      type_description_hash: 
        RIHS01_3d5176cefa74a2c5d12d826d61a3643de6feb8f1e06fcbb8ceb63b03048a99ce
  - message_count: 1
    topic_metadata:
      name: /talkdown/waypoint
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: 
        RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  version: 8
