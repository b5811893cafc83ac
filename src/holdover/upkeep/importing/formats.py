"""The formats that can be imported. A file is of the first that recognises it."""

from holdover.sources import chatgpt, claude_ai, claude_mem, claude_memory, codex, databases, homemade, notes
from holdover.upkeep.exports.edits import MARKDOWN
from holdover.upkeep.exports.lossless import EXPORT
from holdover.upkeep.importing.claude_code import TRANSCRIPTS
from holdover.upkeep.importing.reading import format_of
from holdover.upkeep.importing.run import Format

FORMATS: list[Format] = [
    EXPORT,
    MARKDOWN,
    format_of("claude-mem database", claude_mem.recognises, claude_mem.read),
    format_of("SQLite memories table", databases.is_database, claude_mem.read, is_loose=True),
    TRANSCRIPTS,
    format_of("Codex session", codex.recognises, codex.read, is_of_conversations=True),
    format_of("claude.ai export", claude_ai.recognises, claude_ai.read, is_of_conversations=True),
    format_of("ChatGPT export", chatgpt.recognises, chatgpt.read, is_of_conversations=True),
    format_of("mem0 memories", homemade.recognises_mem0, homemade.read_json, is_loose=True),
    format_of("JSON entries", homemade.recognises_json, homemade.read_json, is_loose=True),
    format_of("Claude Code memory", claude_memory.recognises, claude_memory.read),
    format_of("instruction file", notes.recognises_instructions, notes.read),
    format_of("CSV entries", homemade.recognises_csv, homemade.read_csv, is_loose=True),
    format_of("notes", notes.recognises, notes.read, is_loose=True),
]
