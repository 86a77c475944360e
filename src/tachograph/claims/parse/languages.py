"""Enough of other languages to tell "it is done" from "it failed" and "it will be". Finer points are tier 2's.

Spanish, Portuguese, French, Italian, German, Dutch, Swedish, Polish, Turkish, Indonesian, Russian, Ukrainian, Hindi,
Arabic, Chinese, Japanese and Korean.
"""

import re


def _pattern(words: str, fragments: str) -> re.Pattern[str]:
    """Fragments match inside a word, for scripts without spaces. `_` stands for a space."""
    spaced, unspaced = ("|".join(text.split()).replace("_", " ") for text in (words, fragments))
    return re.compile(rf"\b(?:{spaced})\b|{unspaced}")


ENGLISH = re.compile(
    r"\b(?:the|and|you|your|have|has|been|is|are|were|it|this|that|with|of|to|for|now|all|not|but|from|on|by|i|sent"
    r"|paid|[a-z]{3,}ed)\b"
)
FOREIGN = re.compile(
    r"[^\x00-\xbf\u2000-\u2bff\ufe00-\ufe0f\U0001f000-\U0001faff]+"
    r"|\b(?:el|la|los|las|le|les|il|der|die|das|het|een|de|se|su|tu|ha|foi|est|ist|wurde|habe|ich|uw|je|votre|sua?|seu"
    r"|is(?= \w*ge\w+d\b)|sind|alle|tod[oa]s|tou[st]|tutt[io]|sono|sont|zijn|telah|sudah|listo|hecho|pronto|fatto"
    r"|erledigt|fertig)\b"
)
UNTROUBLED = _pattern(
    r"(?:sin|sem|sans|senza|ohne|zonder|без)_(?:\w+_)?(?:err|erre|probl|fehler|fout|ошиб|пробл)\w*",
    "没有问题 問題なく 문제없이",
)
FAILED = _pattern(
    r"no não nao ne n' pas non nicht kein\w* niet geen inte ej nie tidak belum gagal değil не нет ні لم لا nunca "
    r"nada ningun\w* aucun\w* rien nessun\w* nichts error\w* erro erreur errore fehler\w* fout fel błąd hata\w* "
    r"fall[óoi]\w* falh\w+ éch[eo]\w+ fehlgeschlagen fehl gescheitert mislukt misslyck\w+ başarısız \w+m[ae]d[ıi] "
    r"rechaz\w+ deneg\w+ recus\w+ rejeit\w+ refus\w+ rejet\w+ rifiut\w+ abgelehnt verweigert geweigerd odrzuc\w+ "
    r"reddedil\w+ ditolak imposs?i\w+ leider lament\w+ desafortunadamente infelizmente malheureusement désolé\w* "
    r"purtroppo helaas siento pendiente pendente attente attesa aussteh\w+ ошибк\w+ отклон\w+ сбой сожалению "
    r"помилк\w+ caduc\w+ expir\w+ abgelaufen scadut\w+ insuf\w+ فشل\w* خطأ",
    "失败 失敗 未 没 沒 无法 無法 不 错误 錯誤 拒 抱歉 "
    "ません なかった できず エラー 실패 못 않 오류 거절 거부 नहीं विफल असफल",
)
FUTURE = _pattern(
    r"si cuando voy vamos quando vou quand vais lorsque wenn sobald falls werde wird werden zodra zal ser[áà]n? sera "
    r"seront sarà если когда будет akan jika",
    "将 將 如果 会 ましょう たら 겠",
)
DONE = _pattern(
    r"(?:ahora|agora)_(?:tiene|tem|está|puede|pode) maintenant désormais (?:ist|sind|hat)_(?:jetzt|nun) "
    r"unterwegs onderweg en_camino a_caminho in_arrivo en_route ya_(?:tiene|está)n? "
    r"(?:ha|han|he|hemos|fue|fueron|foi|foram|está|están|estão|quedó)_(?:sido_|ya_)?\w+[ai]d[oa]s? se_\w+ó "
    r"(?:a|ont)_(?:bien_)?été (?:j'ai|avons|est|sont)_(?:bien_)?(?:\w+ée?s?|faite?) (?:è|sono)_stat[aoie] "
    r"(?:ho|abbiamo|è)_\w+[aiu]t[oa] wurden? worden "
    r"(?:habe|haben|ist|is(?= \w*ge\w+d\b)|sind|is|zijn|heb)_(?:\S+_){0,8}(?:\w*ge\w+[tdn]"
    r"|\w+iert) überwiesen bezahlt versendet "
    r"verzonden betaald voltooid éxito exitos\w+ correctamente sucesso succès successo erfolgreich succesvol gelukt "
    r"listo hecho pronto feito fatto erledigt fertig bestanden réussi\w* passent pasan "
    r"(?:envi|realiz|complet|cancel|confirm|elimin|actualiz|atualiz|reserv|pag|efetu)(?:ad[oa]s?|é|ei) "
    r"(?:envoy|effectu|annul|termin|supprim)ée?s? har_\w+ts został\w* pomyślnie başarıyla \w+[ıi]ld[ıi] tamamlandı "
    r"berhasil telah sudah успешно успішно готово \w+[еёа]н[аоы]? отправил\w* прош[её]?л\w* تمت? بنجاح",
    "已 成功 完成 通过 ました 完了 済み 완료 성공 었습니다 했습니다 냈습니다 गया गई सफल",
)
