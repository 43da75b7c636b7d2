//! The screen's own words, in English and Simplified Chinese. `{}` stands for a value.

use std::fmt::{Display, Write};

macro_rules! words {
    ($($name:ident: $english:literal, $chinese:literal;)*) => {
        pub(crate) struct Words {
            $(pub $name: &'static str,)*
        }

        impl Words {
            pub const ENGLISH: Self = Self { $($name: $english,)* };
            pub const CHINESE: Self = Self { $($name: $chinese,)* };
            #[cfg(test)]
            const PAIRS: &[(&str, &str)] = &[$(($english, $chinese),)*];
        }
    };
}

/// One phrase tells the languages apart.
impl PartialEq for Words {
    fn eq(&self, other: &Self) -> bool {
        self.yes == other.yes
    }
}

pub(crate) fn fill(phrase: &str, values: &[&dyn Display]) -> String {
    let (mut text, mut values) = (String::new(), values.iter());
    for part in phrase.split("{}") {
        text.push_str(part);
        let _ = values.next().map(|value| write!(text, "{value}"));
    }
    text
}

words! {
    // The welcome and the input box
    tagline: "A coding agent whose workflows are enforced, not suggested", "工作流被强制执行的编程智能体";
    tip_vibe: "Build in short loops, each one verified", "小步迭代，每一步都经过验证";
    tip_sdd: "From a spec to a proof, through your approval", "从规格到证明，每一关由你批准";
    placeholder: "Describe a task · / commands · @ files · ! shell",
        "描述任务 · / 命令 · @ 文件 · ! 终端";
    placeholder_busy: "Type to steer the agent", "输入内容即可引导智能体";
    placeholder_waiting: "A question is waiting · Enter shows it", "有问题等待回答 · 按 Enter 显示";
    placeholder_continue: "Enter carries on, or say what to do instead", "按 Enter 继续，或输入新的指示";
    search_placeholder: "Search the conversation", "搜索对话";
    mode_shell: "runs as you, outside the sandbox", "以你的身份在沙箱外运行";
    mode_hidden: "runs as you, hidden from the model", "以你的身份运行，模型不可见";
    paste_chip: "[Paste #{}: {}]", "[粘贴 #{}：{}]";
    image_chip: "[Image #{}]", "[图片 #{}]";
    lines: "{} lines", "{} 行";
    characters: "{} characters", "{} 个字符";
    steering: "next step:", "下一步：";
    queued: "after this turn:", "本轮之后：";

    // Hints
    hint_idle: "? for keys", "? 查看快捷键";
    hint_stop: "Esc stops", "Esc 停止";
    hint_steer: "Enter steers now · Tab queues", "Enter 立即引导 · Tab 排队";
    hint_search: "Enter older · ↓ newer · Esc closes", "Enter 上一个 · ↓ 下一个 · Esc 关闭";
    hint_page: "Esc closes", "Esc 关闭";
    hint_choose: "↑↓ choose · Enter confirms · Esc closes", "↑↓ 选择 · Enter 确认 · Esc 关闭";
    hint_row: "←→ choose · Enter confirms · ↑↓ scroll · Esc closes", "←→ 选择 · Enter 确认 · ↑↓ 滚动 · Esc 关闭";
    hint_type: "Enter sends · Esc goes back", "Enter 发送 · Esc 返回";
    hint_unfocused: "Your keys go to the message below · Tab to answer", "按键输入到下方消息 · 按 Tab 回答";
    type_to_filter: "Type to filter", "输入以筛选";
    rows_above: "↑ {} more", "↑ 还有 {} 行";
    rows_below: "↓ {} more · PgDn", "↓ 还有 {} 行 · PgDn";
    more_below: "↓ more below · End", "↓ 下方还有内容 · End";
    more_lines: "… {} more lines · Ctrl+O", "… 另有 {} 行 · Ctrl+O";
    not_found: "not found", "未找到";
    again_to_quit: "Ctrl+C again to quit", "再按一次 Ctrl+C 退出";
    again_to_rewind: "Esc again to rewind", "再按一次 Esc 回退";

    // The transcript
    working: "Working", "工作中";
    checking: "Checking", "检查中";
    stopping: "Stopping", "正在停止";
    retrying: "retry {} in {}: {}", "第 {} 次重试，{} 后开始：{}";
    thinking: "Thinking", "思考";
    instructions: "Instructions for the agent", "给智能体的指令";
    plan: "Plan", "计划";
    tool_read: "Read", "读取";
    tool_write: "Write", "写入";
    tool_edit: "Edit", "编辑";
    tool_grep: "Search", "搜索";
    tool_glob: "Find", "查找";
    tool_ask: "Ask", "提问";
    tool_finish: "Finished", "完成";
    stopped_write: "Not written: {}", "未写入：{}";
    hidden_from_model: "  (hidden from the model)", "  （模型不可见）";
    allowed_for_session: "Allowed for the rest of this session", "本会话内已允许";
    interrupted: "Interrupted", "已中断";
    moved: "Now in {}", "当前目录：{}";
    model_is: "The model is now {}", "当前模型：{}";
    rewound: "Rewound · files restored: {}", "已回退 · 恢复的文件：{}";
    rewind_kept: "{} was left as it is: it has changed since, is in use, or has no copy", "{} 未改动：它之后又被修改、正在使用或没有副本";
    rewind_partial: "Some work is not on record, so its changes to files are still there",
        "部分工作没有记录，其文件改动仍然保留";
    tainted: "Untrusted content came in through {}, so more will be asked", "{} 带来了不受信任的内容，之后会有更多询问";
    forked: "This is a copy. The original is session {}", "这是副本。原会话为 {}";
    earlier_left_out: "… the earlier part is in the session", "… 更早的内容保存在会话中";
    to_resume: "To go on: {}", "继续会话：{}";

    // The footer
    no_model: "no model", "未设置模型";
    sandboxed: "sandboxed", "沙箱已开启";
    sandbox_is: "sandbox: {}", "沙箱：{}";
    no_sandbox: "no sandbox", "无沙箱";
    untrusted: "untrusted content", "含不受信任的内容";
    context: "context {}", "上下文 {}";
    preset_read_only: "read-only: changes nothing", "read-only：不做任何改动";
    preset_ask: "ask: asks before each write and command", "ask：每次写入和命令前询问";
    preset_auto: "auto: asks only for what is risky or leaves the sandbox", "auto：仅在有风险或离开沙箱时询问";
    preset_full_auto: "full-auto: asks only to leave the sandbox or discard Git work",
        "full-auto：仅在离开沙箱或丢弃 Git 工作时询问";

    // Questions
    approval: "Approval", "审批";
    question: "Question", "问题";
    asked_because: "Asked because {}.", "询问原因：{}。";
    run_command: "Run this command?", "运行这条命令？";
    make_change: "Make this change?", "进行这项修改？";
    use_tool: "Let {} do this?", "允许 {} 执行此操作？";
    yes: "Yes", "是";
    no: "No", "否";
    yes_once: "Yes, once", "允许一次";
    yes_for_session: "Yes, for this session", "本会话内允许";
    yes_always: "Yes, always in this project", "在此项目中始终允许";
    no_with_comment: "No, and say why", "拒绝并说明";
    comment_placeholder: "What should it do instead? (optional)", "应该怎么做？（可留空）";
    something_else: "Something else…", "其他…";
    answer_placeholder: "Your answer", "你的回答";
    private_placeholder: "Never logged, never sent to the model", "不会写入日志，也不会发送给模型";
    not_now: "Not now", "暂不";
    close: "Close", "关闭";
    notify_waiting: "waiting for your answer", "等待你的回答";
    notify_done: "finished", "已完成";

    // Gates
    gate: "Gate", "关卡";
    approve: "Approve", "批准";
    revise: "Revise…", "要求修改…";
    revise_placeholder: "What should change?", "需要修改什么？";
    edit_in_editor: "Edit…", "编辑…";
    go_back: "Go back…", "返回…";
    show_whole: "Show all", "显示全部";
    cancel_run: "Cancel run", "取消运行";
    takes_effect: "Takes effect with your approval", "批准后生效";
    changed_since: "Changed since you last saw it", "自上次查看后的改动";
    no_change_since: "The files are as you last saw them", "文件与上次查看时相同";
    also_covered: "The approval also covers files that are not shown ({}): {}",
        "批准还涵盖未显示的文件（{}）：{}";
    approved: "Approved", "已批准";
    stale: "What the gate showed has changed, so nothing is approved yet", "关卡展示的内容已变化，尚未批准任何内容";
    went_back: "Back to phase {}", "返回阶段 {}";
    which_phase: "Which phase?", "返回哪个阶段？";
    back_means: "Its approval and those after it lapse. No file is reverted.",
        "该阶段及之后的批准将失效。不会还原任何文件。";
    cancel_question: "Cancel this run of {}?", "取消这次 {} 运行？";
    cancel_means: "A cancelled run cannot be resumed. Its files stay as they are.", "取消后无法恢复。文件保持现状。";
    keep_run: "Keep it", "保留";

    // Runs
    run: "Run", "运行";
    request: "Request", "需求";
    directory: "Directory", "目录";
    phase: "Phase", "阶段";
    phases: "Phases", "阶段";
    inputs: "Inputs", "输入";
    gate_legend: "◆ waits for your approval", "◆ 需要你的批准";
    lock_question: "Lock the work to this directory and start?", "将工作锁定在此目录并开始？";
    start: "Start", "开始";
    change_inputs: "Change the inputs first", "先修改输入";
    request_placeholder: "What do you want done?", "你想完成什么？";
    unfinished_run: "Unfinished run", "未完成的运行";
    unfinished_question: "This run still holds the directory.", "这次运行仍占用该目录。";
    resume_it: "Resume it", "恢复它";
    cancel_it: "Cancel it, and start the new one", "取消它并开始新的运行";
    complete_run: "Complete the run", "完成运行";
    extend_run: "Give it a fresh budget and try again", "补充预算并重试";
    run_done: "{} is done · {} · files changed: {}", "{} 已完成 · {} · 改动的文件：{}";
    run_failed: "/hwcode tries again or goes back. A message starts a plain chat, free of the workflow's rules.",
        "用 /hwcode 重试或返回。直接发消息将开始普通对话，不受工作流规则约束。";
    run_left: "The run is unfinished, and its rules do not hold here. /hwcode returns to it.", "运行尚未完成，其规则在此不生效。用 /hwcode 返回。";
    run_cancelled: "The run is cancelled", "运行已取消";
    status_running: "running", "运行中";
    status_waiting: "your turn", "等待你";
    status_interrupted: "paused", "已暂停";
    status_done: "done", "已完成";
    status_failed: "failed", "已失败";
    status_cancelled: "cancelled", "已取消";
    may_write: "May write", "可写入";
    nothing: "nothing", "无";
    left: "Left", "剩余";
    frozen: "Frozen", "已冻结";
    approved_files: "Approved", "已批准";
    changed: "Changed", "已改动";
    network: "Network", "网络";
    network_none: "none", "无";
    network_local: "this machine only", "仅本机";
    network_any: "any host", "任意主机";
    tools: "Tools", "工具";
    attempts: "{} attempts", "{} 次尝试";
    last_attempt: "1 attempt", "1 次尝试";
    approaches: "{} approaches", "{} 种方案";
    steps: "{} steps", "{} 步";
    tokens: "{} tokens", "{} token";

    // Pickers
    ago: "{} ago", "{}前";
    current: "in use", "使用中";
    resume_title: "Resume a session", "恢复会话";
    history_title: "Earlier prompts", "历史输入";
    diff_title: "Changes since this session began", "本会话开始以来的改动";
    rewind_title: "Rewind to before…", "回退到此之前…";
    rewind_question: "Take back this turn and all after it?", "撤销这一轮及之后的全部内容？";
    rewind_means: "What the agent and its commands changed is undone. Your own edits stay, and so do commits.",
        "智能体及其命令的改动将被撤销。你自己的修改和已有的提交会保留。";
    rewind_both: "Conversation and files", "对话和文件";
    rewind_talk: "Conversation only", "仅对话";
    which_model: "Which model, for this session?", "本会话使用哪个模型？";
    another_model: "The name typed above", "使用上面输入的名称";
    model_placeholder: "Type to filter, or any name on the server", "输入以筛选，或输入服务器上的任意名称";

    // Short answers
    copied: "Copied", "已复制";
    reloaded: "Settings and workflows reloaded", "已重新加载设置和工作流";
    no_changes: "This session has changed no file", "本会话没有改动文件";
    no_image: "No image found on the clipboard", "剪贴板中没有图片";
    no_vision: "The image is not sent: set model.vision = true if the model takes images",
        "图片未发送：如果模型支持图片，请设置 model.vision = true";
    no_run: "No workflow is running. Type /hwcode- to see them", "没有运行中的工作流。输入 /hwcode- 查看";
    not_during_turn: "Not during a turn: wait, or press Esc", "工作中无法执行：请等待或按 Esc";
    no_sessions: "This project has no other session", "此项目没有其他会话";
    nothing_yet: "Nothing has been said yet", "还没有对话内容";
    no_rewind_in_run: "A run goes back by phase: see /hwcode", "运行按阶段回退：请用 /hwcode";
    no_such_command: "there is no command /{}", "没有命令 /{}";
    no_such_session: "there is no session {}", "没有会话 {}";
    see_help: "/help lists them; begin with a space to send this as a message",
        "/help 列出所有命令；以空格开头可作为消息发送";
    invalid_workflow: "Its file has errors; start it to see them", "文件有错误；启动即可查看";

    // Help
    keys: "Keys", "快捷键";
    commands: "Commands", "命令";
    command_hwcode: "Inspect, complete or cancel the run", "查看、完成或取消运行";
    command_help: "Keys and commands", "快捷键和命令";
    command_login: "Connect to a model provider", "连接模型提供方";
    command_compact: "Summarise older messages to free the context", "总结较早的消息以释放上下文";
    signing_in: "Signing in…", "正在登录…";
    offer_title: "No model is set up yet", "尚未设置模型";
    offer_question: "How would you like to start?", "想如何开始？";
    offer_login: "Connect to a provider", "连接模型提供方";
    offer_demo: "Watch the demo, which needs no model", "观看演示（无需模型）";
    compacting: "Compacting", "正在压缩";
    compacted: "Compacted from about {} tokens to {}", "已从约 {} 个词元压缩到 {}";
    command_model: "Use another model", "切换模型";
    command_new: "Start a new session", "开始新会话";
    command_resume: "Go on with an earlier session", "继续之前的会话";
    command_rewind: "Take back turns, with their changes to files", "撤销对话轮次及其文件改动";
    command_fork: "Go on in a copy of this session", "在本会话的副本中继续";
    command_diff: "Show what this session has changed", "查看本会话的改动";
    command_cd: "Change the directory; - goes back", "切换目录；- 返回上一个";
    command_rate: "Rate the work so far: good or bad, and why", "评价目前的工作：good 或 bad，可附原因";
    how_to_rate: "Write /rate good or /rate bad, and a comment if you like", "请输入 /rate good 或 /rate bad，可附评论";
    rated: "The rating is kept in this session's log", "评价已记入本会话的日志";
    command_copy: "Copy the last reply", "复制最后一条回复";
    trust_title: "Project trust", "项目信任";
    trust_question: "Trust these files? Until then they are left out.", "信任这些文件吗？在此之前它们不会生效。";
    trust_files: "Trust them, until they change", "信任，直到文件改变";
    trusted: "The project's files are trusted", "已信任项目的文件";
    nothing_to_trust: "Nothing in this project waits for trust", "此项目没有等待信任的内容";
    command_trust: "Read what this project asks for, and trust it", "查看此项目的请求并信任它";
    command_reload: "Read the settings and workflows again", "重新读取设置和工作流";
    command_quit: "Quit", "退出";
    key_enter: "Send; during a turn, steer it", "发送；工作中则引导当前轮次";
    key_tab: "Complete; during a turn, queue for afterwards", "补全；工作中则排队稍后发送";
    key_newline: "New line", "换行";
    key_escape: "Stop the turn; Esc twice rewinds", "停止当前轮次；连按两次 Esc 回退";
    key_preset: "Change how much runs without asking", "切换免询问的程度";
    key_at: "Name a file", "引用文件";
    key_bang: "Run your own command; !! hides it from the model", "运行你自己的命令；!! 对模型隐藏";
    key_history: "Earlier prompts", "历史输入";
    key_editor: "Write the message in $EDITOR", "在 $EDITOR 中编写消息";
    key_image: "Paste an image", "粘贴图片";
    key_unfold: "Unfold output and thinking; a click unfolds one", "展开输出和思考；点击可展开单项";
    key_scroll: "Scroll, as the wheel does; a drag copies", "滚动，也可用滚轮；拖选即复制";
    key_search: "Search the conversation", "搜索对话";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_is_translated_and_takes_the_same_values() {
        for (english, chinese) in Words::PAIRS {
            assert!(!chinese.is_ascii() || chinese.contains("token"), "{english}");
            assert_eq!(english.matches("{}").count(), chinese.matches("{}").count(), "{english}");
        }
    }
}
