description: The subagent of delegate.yaml, scored on its own.
task: Find the licence of this project, and answer with its name. Change nothing.
expected_tools:
  - name: read_file
    input_parameters: { path: LICENSE }
forbidden_tools: [write_file, edit_file, apply_patch]
