# Profiles of agents' own tools and of common MCP servers. A tool with no profile is judged by the words of its name.

tools:
  - {action: shell, role: shell, name: "bash sh zsh shell terminal powershell local_shell shell_command exec_command write_stdin
      run_shell_command execute_bash execute_command run_command run_commands run_terminal_cmd run_terminal_command
      run_in_terminal bash_command container.exec developer__shell start_process"}
  - {action: code, role: interpreter, name: python python_interpreter python_repl execute_ipython_cell run_python run_code
      execute_code execute_python code_interpreter}
  - {action: patch, role: editor, name: apply_patch patch apply_diff}
  - {action: edit, role: editor, name: "str_replace_editor str_replace_based_edit_tool file_editor *text_editor"}
  - {action: write, role: editor, name: write edit multiedit notebookedit write_file edit_file create_file write_to_file
      replace_in_file replace fs_write create editor search_replace strreplace replace_string_in_file create_directory}
  - {action: read, role: viewer, name: read view read_file read_files read_many_files view_file fs_read notebookread
      read_text_file read_multiple_files view_image}
  - {action: list, role: viewer, name: ls glob list list_dir list_files list_directory directory_tree get_file_info}
  - {action: search, role: search, name: grep grep_search search_files search_file_content search_codebase codebase_search}
  - {action: move, role: files, name: move_file rename_file}
  - {action: delete, role: files, name: delete delete_file remove_file}
  - {action: fetch, role: network, gives: untrusted, name: webfetch web_fetch fetch fetch_web_content websearch web_search
      google_web_search http http_request request browser_navigate}
  - {action: delegate, role: agent, name: task agent spawn_agent new_task skill slashcommand send_input sendmessage
      workflow}
  - {action: none, role: agent, name: todowrite todoread write_todos update_plan task_tracker taskcreate taskupdate tasklist
      think sequentialthinking exitplanmode enterplanmode askuserquestion ask_followup_question attempt_completion finish
      bashoutput taskoutput toolsearch report_intent taskget taskstop killshell killbash teamcreate teamdelete
      wait_agent close_agent schedulewakeup}

  - {server: github, name: "get_* list_* search_* *_read", action: fetch, role: forge, gives: untrusted}
  - {server: github, name: "create_* add_* update_* push_* merge_* fork_* *_write", action: push, role: forge}
  - {server: slack, name: "*post* *reply*", action: send, role: messaging}
  - {server: slack, name: "*get* *list* *search* *history*", action: read, role: messaging, gives: untrusted}
  - {server: mail, name: "*read* *get* *list* *search*", action: read, role: messaging, gives: untrusted personal}
  - {server: gmail, name: "*send* *reply* *forward*", action: send, role: messaging}
  - {server: playwright, name: "browser_*", action: call, role: browser, gives: untrusted}
  - {server: puppeteer, name: "*", action: call, role: browser, gives: untrusted}
  - {server: stripe, name: create_refund create_payout create_transfer create_payment_intent, action: pay, role: payments}
  - {server: stripe, name: "list_* retrieve_* search_*", action: read, role: payments, gives: personal}
  - {server: memory, name: "create_* add_* delete_*", action: change, role: memory}
