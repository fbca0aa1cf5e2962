"""Telling praise from feedback. Only a text made of nothing but known phrases is praise."""

import re
import unicodedata

_SPACED = """
    lgtm, sgtm, looks good, looks great, looks fine, looks right, looks good to me, looks fine to me,
    this looks good, this looks great, sounds good, makes sense, that makes sense, all good, good to go,
    ship it, approved, good job, great job, nice job, good work, great work, nice work, well done,
    nice, very nice, nice one, great, perfect, excellent, awesome, neat, cool, love it, ok, okay, got it,
    fair enough, thanks, thank you, many thanks, thanks a lot, thank you very much, thx, ty, cheers,
    thanks for the fix, thanks for fixing this, thanks for explaining, thanks for the explanation,
    looks good now, lgtm now, otto,
    danke, danke schön, vielen dank, sieht gut aus, super, prima, gute arbeit,
    merci, merci beaucoup, parfait, bon travail, ça me va, très bien,
    gracias, muchas gracias, perfecto, genial, buen trabajo, se ve bien, me parece bien,
    obrigado, obrigada, valeu, perfeito, ótimo, bom trabalho, grazie, grazie mille, perfetto, ottimo,
    bedankt, dank je, ziet er goed uit, tack, takk, kiitos, dzięki, dziękuję, díky, teşekkürler, terima kasih,
    спасибо, отлично, супер, дякую, чудово, ευχαριστώ, شكرا, תודה, धन्यवाद, cảm ơn,
    감사합니다, 고맙습니다, 좋습니다, 좋아요, 좋네요
"""
_UNSPACED = """
    谢谢, 謝謝, 感谢, 感謝, 多谢, 很好, 不错, 不錯, 没问题, 沒問題, 看起来不错, 辛苦了, ขอบคุณ,
    ありがとう, ありがとうございます, ありがとうございました, 良さそう, 良さそうです, よさそう,
    よさそうです, いいですね, いいね, 問題ありません, lgtmです
"""
_SIGNS = re.compile(
    r"[👍👌👏🙏🙌🎉🚀✨💯✅✔❤♥😀😃😄😊🙂🚢][\U0001f3fb-\U0001f3ff\ufe0f]*|(?<!\S)\+1(?!\w)|:-?\)"
    r"|:(?:\+1|thumbsup|ok_hand|clap|pray|tada|rocket|sparkles|100|heart|shipit|white_check_mark):"
)
# A question mark, an ellipsis and anything like code are left standing, and so make it feedback.
_FILLER = re.compile(r"(?<![\w@])@[\w-]+(?:\[bot\])?|[\s,!¡。、،—–]|(?<!\.)\.(?!\.)|(?<!\S)-(?!\S)")
_LONGEST = 200


def _either(phrases: str) -> str:
    listed = [unicodedata.normalize("NFKC", phrase.strip()).casefold() for phrase in phrases.split(",")]
    return "|".join(map(re.escape, sorted(listed, key=len, reverse=True)))


_PHRASE = re.compile(rf"{_either(_UNSPACED)}|(?<!\w)(?:{_either(_SPACED)})(?!\w)")


def is_praise(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    rest, signs = _SIGNS.subn(" ", unicodedata.normalize("NFKC", text).casefold().removeprefix("\ufeff"))
    rest, phrases = _PHRASE.subn(" ", _FILLER.sub(" ", rest))
    return bool(signs or phrases) and not rest.strip()
