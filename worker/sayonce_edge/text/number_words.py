"""The words of numbers, money and dates in many languages. Model-written; no native speaker checked them.

The splitter never cuts between digit words, and a spliced amount keeps its `SCALES`, so those can move a cut.
"""

from sayonce_edge.text.characters import DIGIT_WORDS
from sayonce_edge.text.tokens import table

ANY_LANGUAGE_DIGITS = table("zero one two three four five six seven eight nine")
"""Speakers of every language mix these in."""

DIGITS_BY_LANGUAGE = {
    "Devanagari": table(DIGIT_WORDS.replace("|", " ").replace("?", ""), "छ छै फाव्ह नउ"),
    "romanised": table(
        "shunya shoonya sunya shuny sifar ek do don teen tin char chaar paanch panch paach pach panc chhe",
        "che chhah chah cheh chheh chhay chha chhai saha sahaa saat sat aath ath aat nau nao nav nou naoo",
    ),
    "Bengali": table("শূন্য এক দুই তিন চার পাঁচ ছয় সাত আট নয়"),
    "Gujarati": table("શૂન્ય એક બે ત્રણ ચાર પાંચ છ સાત આઠ નવ"),
    "Punjabi": table("ਸਿਫ਼ਰ ਸਿਫਰ ਜ਼ੀਰੋ ਇੱਕ ਇਕ ਦੋ ਤਿੰਨ ਚਾਰ ਪੰਜ ਛੇ ਸੱਤ ਅੱਠ ਨੌਂ ਨੌ"),
    "Tamil": table("பூஜ்ஜியம் பூஜ்யம் சுழியம் ஒன்று இரண்டு ரெண்டு மூன்று நான்கு நாலு ஐந்து ஆறு ஏழு எட்டு ஒன்பது"),
    "Telugu": table("సున్నా సున్న ఒకటి రెండు మూడు నాలుగు ఐదు అయిదు ఆరు ఏడు ఎనిమిది తొమ్మిది"),
    "Kannada": table("ಸೊನ್ನೆ ಶೂನ್ಯ ಒಂದು ಎರಡು ಮೂರು ನಾಲ್ಕು ಐದು ಆರು ಏಳು ಎಂಟು ಒಂಬತ್ತು"),
    "Malayalam": table("പൂജ്യം ഒന്ന് രണ്ട് മൂന്ന് നാല് അഞ്ച് ആറ് ഏഴ് എട്ട് ഒമ്പത് ഒൻപത്"),
    "Odia": table("ଶୂନ ଶୂନ୍ୟ ଏକ ଦୁଇ ତିନି ଚାରି ପାଞ୍ଚ ଛଅ ସାତ ଆଠ ନଅ"),
    "Urdu": table("صفر ایک دو تین چار پانچ چھ چھے سات آٹھ نو"),
    "Arabic": table(
        "صفر واحد اثنان اثنين إثنان ثلاثة ثلاث أربعة أربع خمسة خمس ستة ست سبعة سبع ثمانية ثماني تسعة تسع"
    ),
    "German": table("null eins zwei zwo drei vier fünf sechs sieben acht neun"),
    "Dutch": table("nul een één twee drie vier vijf zes zeven acht negen"),
    "French": table("zéro un deux trois quatre cinq sept huit neuf"),
    "Spanish": table("cero uno dos tres cuatro cinco seis siete ocho nueve"),
    "Portuguese": table("um dois duas três quatro cinco seis meia sete oito nove"),
    "Italian": table("uno due tre quattro cinque sei sette otto nove"),
    "Polish": table("jeden dwa trzy cztery pięć sześć siedem osiem dziewięć"),
    "Russian": table("ноль нуль один два две три четыре пять шесть семь восемь девять"),
}

ENGLISH_NUMBERS = table(
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty",
    "fifty sixty seventy eighty ninety hundred thousand lakh lakhs lac lacs crore crores million billion",
)
SCALES = table(
    "sau hazaar hazar hajar hajaar hazzar laakh karod karor koti सौ हजार लाख कोटी करोड",
    "হাজার লাখ লক্ষ কোটি હજાર લાખ કરોડ ਹਜ਼ਾਰ ਲੱਖ ਕਰੋੜ ஆயிரம் லட்சம் கோடி వేలు వేల లక్ష లక్షల కోట్ల",
    "ಸಾವಿರ ಲಕ್ಷ ಕೋಟಿ ആയിരം ലക്ഷം കോടി ହଜାର ଲକ୍ଷ କୋଟି ہزار لاکھ کروڑ",
)
LARGER_NUMBERS = SCALES | table(
    "दहा अकरा बारा तेरा चौदा पंधरा सोळा सतरा अठरा वीस तीस चाळीस पन्नास साठ सत्तर ऐंशी नव्वद शंभर दीड अडीच",
    "दस ग्यारह बारह तेरह चौदह पंद्रह पन्द्रह सोलह सत्रह अठारह बीस चालीस पचास उनचास अस्सी नब्बे डेढ ढाई",
    "दोनशे तीनशे चारशे नऊशे दीडशे",
    "das dus gyarah gyaarah barah baarah terah chaudah pandrah solah satrah atharah athaarah unnis unnees",
    "bees bis tees tis chalis chaalis chalees pachas pachaas saath sattar assi nabbe dedh dhai dhaai daha",
    "akra akara bara tera chauda pandhra pandhara sola satra athra vees vis pannas ainshi navvad shambhar",
    "donshe teenshe tinshe charshe naushe didshe",
    "দশ বিশ কুড়ি ত্রিশ চল্লিশ পঞ্চাশ ষাট সত্তর আশি নব্বই পনেরো বারো પંદર બાર દસ વીસ ત્રીસ ચાલીસ પચાસ સાઠ સિત્તેર",
    "એંસી નેવું સો ਦਸ ਵੀਹ ਤੀਹ ਚਾਲੀ ਪੰਜਾਹ ਸੱਠ ਸੱਤਰ ਅੱਸੀ ਨੱਬੇ ਸੌ ஒரு பத்து நூறு ఒక పది ఇరవై ముప్పై నలభై యాభై",
    "అరవై డెబ్బై ఎనభై తొంభై వంద వందల వందలు వెయ్యి ಹತ್ತು ನೂರು ഒരു പത്ത് നൂറ് ଦଶ କୋଡ଼ିଏ ତିରିଶ ଚାଳିଶ ପଚାଶ ଶହ ଶହେ",
    "دس بیس تیس چالیس پچاس ساٹھ ستر اسی نوے سو عشر عشرة مائة مئة مائتان مائتين ألف ألفان ألفين آلاف مليون",
    "عشرون عشرين ثلاثون ثلاثين أربعون أربعين خمسون خمسين ستون ستين سبعون سبعين ثمانون ثمانين تسعون تسعين",
    "zehn elf zwölf zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig hundert tausend",
    "tien twaalf twintig dertig veertig vijftig zestig zeventig tachtig negentig honderd duizend",
    "dix onze douze treize quatorze quinze seize vingt vingts trente quarante cinquante soixante mille",
    "diez once doce trece catorce quince veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa",
    "cien ciento quinientos mil millones dez doze treze vinte trinta quarenta cinquenta sessenta oitenta",
    "cem dieci venti trenta quaranta cinquanta sessanta settanta ottanta novanta cento mila",
    "dziesięć dwadzieścia trzydzieści czterdzieści sto dwieście trzysta czterysta pięćset tysiąc tysiące",
    "tysięcy десять двадцать тридцать сорок девяносто сто двести триста четыреста тысяча тысячи тысяч",
)
NUMBER_ENDINGS = tuple(
    table(
        "cientos cientas centos zentos nhentos dici dziesiąt naście надцать десят сот séis trés dós cent",
        "cents শো শ িশ સો ીસ பது நூறு ாயிரம் ூறு ತ್ತು ನೂರು ೂರು പത് ൂറ് ായിരം ଶହ ିଶ یس مائة مئة",
    )
)
"""How a compound ends, where that is not a number by itself. These count only before a currency."""

ALSO_ORDINARY = table(
    "do don teen tin char che chha sat ath nav nao das bis tis vis bees tees saath bara tera sola satra",
    "once due sei tre un um een null nul dos nove otto meia elf seize sept mil sto dez cem venti mila",
    "quince",
)
"""Number words that are everyday words of English or of romanised Hindi."""

ORDINALS = table(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth",
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth पहली पहिली pehli",
    "pahli",
)
MONTHS = table(
    "january february march april may june july august september october november december",
    "jan feb mar apr jun jul aug sep sept oct nov dec janvari janwari farvari farwari aprail agast sitambar",
    "aktubar navambar disambar janevari जानेवारी फेब्रुवारी मार्च एप्रिल मे जून जुलै ऑगस्ट सप्टेंबर ऑक्टोबर",
    "नोव्हेंबर डिसेंबर जनवरी फरवरी अप्रैल मई जुलाई अगस्त सितंबर सितम्बर अक्टूबर अक्तूबर नवंबर नवम्बर दिसंबर दिसम्बर",
    "januar februar märz mai juni juli oktober dezember janvier février mars avril juin juillet août",
    "septembre octobre novembre décembre enero febrero marzo abril mayo junio julio agosto septiembre",
    "octubre noviembre diciembre",
)
MONTHS |= {month + ending for month in MONTHS if month > "\u0900" for ending in ("ला", "मध्ये", "ची", "चा")}

ROMANISED_RUPEES = table(
    "rupaye rupaya rupay rupye rupya rupaiye rupaiya rupiya rupiye rupae rupaey rupayee rupayon rupayo",
    "rupayanche rupayancha rupayanchi rupayanchya rupayanna rupyanche rupyancha rupyanchi roopaye rupe",
    "rupey",
)
CURRENCIES = ROMANISED_RUPEES | table(
    "rupee rupees rs inr dollar dollars euro euros pound pounds peso pesos franc francs dirham dirhams",
    "dólar dólares dollari dolarów reais libra libras livres sterline pfund franken francos rupias roupies",
    "rupien rupie céntimos centavos centimes centesimi złoty złote złotych zł kronor kroner kr dinar dinars",
    "taka рубль рубля рублей доллар доллара долларов евро гривен",
    "ريال ريالا ريالات ریال درهم درهما دراهم دينار دينارا دنانير جنيه جنيها جنيهات دولار دولارا دولارات",
    "يورو ليرة روبية ڈالر درہم ডলার ડોલર ਡਾਲਰ டாலர் డాలర్లు ಡಾಲರ್ ഡോളർ",
)
"""Names that follow their number."""
CURRENCY_STEMS = tuple(table("रुपय रुपए रूपय ரூபா రూపాయ ರೂಪಾಯ രൂപ રૂપિય ਰੁਪ টাকা রুপি ଟଙ୍କା روپ"))
