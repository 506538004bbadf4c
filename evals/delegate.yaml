description: The parent hands the search to a subagent. The child's reads are in the recording, and do not count here.
task: Have a subagent find out which licence this project has.
expected_tools:
  - name: subagent
forbidden_tools: [read_file, write_file, edit_file, apply_patch]
