- id: shmctl-check
  name: shmctl check
  description: Find what shared memory will break in a ROS 2 workspace
  entry: shmctl check --quiet
  language: golang
  files: \.(c(c|pp|u|xx)|h(h|pp|xx)?|py|ya?ml|toml|xml|msg|idl)$
  # The other end of a topic is in a file that did not change.
  pass_filenames: false
