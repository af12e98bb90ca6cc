"""The language guess is part of keys, so these answers are frozen. The sentences are model-labelled."""

import pytest

from sayonce_edge.text.reply_language import ReplyHints, guess_language, is_short, keyed_hint

TOLD = {
    "en": "No. I cannot find your order.",
    "es": "No. Su pedido no está listo.",
    "pt": "Não. O seu pedido ainda não está pronto.",
    "fr": "Non. Votre commande n’est pas prête.",
    "it": "No. Il suo ordine non è pronto.",
    "de": "Nein. Ihre Bestellung ist noch nicht fertig.",
    "nl": "Nee. Uw bestelling is nog niet klaar.",
    "sv": "Nej. Din beställning är inte klar.",
    "pl": "Nie. Twoje zamówienie nie jest gotowe.",
    "tr": "Hayır. Siparişiniz hazır değil, lütfen bekleyin.",
    "ru": "Нет. Ваш заказ ещё не готов.",
    "uk": "Ні. Ваше замовлення ще не готове.",
    "hi": "नमस्कार. आपका order तैयार है।",
    "mr": "नमस्कार. तुमची ऑर्डर तयार आहे.",
    "ar": "لا. طلبك ليس جاهزا الآن.",
    "ta": "உங்கள் order தயாராக உள்ளது.",
    "ja": "注文番号は 25 です。",
    "zh": "您的订单号是 25。",
}
UNTOLD = [
    "No. Aspetti.",
    "Total 25.",
    "25",
    "注文番号",
    "Nid yw eich archeb yn barod.",
    "Jūsų užsakymas dar neparuoštas.",
    "Terima kasih, pesanan anda sudah siap.",
    "Thank you for your call. Gracias por su llamada, hasta mañana.",
]


@pytest.mark.parametrize(("language", "text"), [*TOLD.items(), *((None, text) for text in UNTOLD)])
def test_the_guess(language, text):
    assert guess_language(text) == language


def test_what_is_short():
    short = ["No.", "¿Sí?", "25", "4 8 2 1.", "$5.50", "हो.", "好的。", "Okay 👍", '<break time="1s"/> Yes.']
    longer = ["Thank you.", "Room 5.", "您的订单好了。", "はい。", "சரி."]
    assert [text for text in short + longer if is_short(text)] == short


def test_a_number_deep_in_a_list_is_still_keyed_by_its_replys_words():
    texts = [f"{word}: " + "1, " * 100 for word in ("Numbers", "Nombres")]
    keyed = [keyed_hint(ReplyHints(text).hint(len(text) - 3, len(text))) for text in texts]
    assert keyed == [["reply_words", "Numbers"], ["reply_words", "Nombres"]]
