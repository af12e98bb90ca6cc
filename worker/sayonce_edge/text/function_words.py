"""The commonest words of each language that shares its script with another. Frozen by the key version.

A word is listed under every language here that uses it often, since only the words that two languages do not
share can tell them apart. Some languages are here mainly so that they are not taken for a neighbour.
"""

_LISTS = {
    "en": """a about again all also am an and any anything are as at be because been but by can can't cannot
        could did do does don't else for from get goodbye had has have he hello help her here his how i i'd
        i'll i'm i've if in is it it's just know like me more much my need no not now of on one or our out
        please she should so sorry thank thanks that that's the their them then there they this to today up
        us want was we were what what's when where which who why will with would yes you you're your""",
    "es": """a ahora al algo aquí ayudar ayudarle bien como con cual cuando cuál cómo de del desde dos días
        el ella en era es esta estamos estar este esto estoy está están favor fue gracias ha han hasta hay he
        hola hoy la las le lo los mañana me mi muchas muy más necesito ni no nos nuestro o para pero por puede
        puedo que qué se ser será si sido siento sin sobre son su sus sí también te tenemos tengo tiene todo
        tu un una usted va y ya yo él""",
    "pt": """a agora ajudar algo amanhã ao aqui as até bem com como da das de desde do dos e ela ele em era
        essa esse esta estamos estar este estou está estão eu favor foi há hoje isso já mais mas me meu minha
        muito na nas no nos nosso não o obrigada obrigado olá os ou para pela pelo pode por posso quando que
        se sem ser será seu sido sim sobre sua são também te tem temos tenho todo um uma vai você à é""",
    "ca": """a al amb aquest aquesta ara això avui bé com de del dels demà el els en es està gràcies ha han
        he hi hola i la les meu molt més no o per perquè però pot puc que què seu seva si sense són sí també
        teu teva tot un una us va vostra vostre vostè és""",
    "gl": """a agora ao as como con da das de do dos e en esta este está favor foi grazas hai hoxe iso mais
        moi moitas máis na no non o os ou para pero pode podo por que se seu si súa ten teu un unha vostede
        xa é""",
    "fr": """a aider au aujourd'hui aussi aux avec avez avons bien bonjour c'est ce cette comment dans de
        demain des du elle en est et il j'ai je la le les ma mais me merci mon n'est ne non nous on ou oui où
        par pas peut peux plaît plus pour pouvez que quel quelle qui s'il sa se sera si son sont suis sur te
        ton tout très tu un une va veuillez vos votre vous y à été êtes être""",
    "it": """a abbiamo ad aiutarla al alla anche bene buongiorno che chi ci ciao come con cosa da dal dei del
        della di domani dove e era favore gli grazie ha hai hanno ho i il in io la le lei lo ma mi mio molto
        ne nel nella no non o oggi ora per perché più posso prego può qui questa questo sarà se sei si siamo
        sono stata stato su sua suo sì ti tu tua tuo tutto un una va è""",
    "ro": """a acest această acum ai al am ar are astăzi au azi bună ca care ce cu cum că da dar de din
        dumneavoastră după e este eu fi foarte fost la mai mulțumesc mulțumim mâine ne nu o pe pentru poate
        pot rog rugăm sau se sunt să ta te tău un va vă în şi și""",
    "de": """aber alle als also am an auch auf aus bei bin bis bitte da danke das dass dein deine dem den der
        des die dir du ein eine einen er es für gibt habe haben hallo hat helfen heute hier ich ihnen ihr
        ihre ihren im in ist ja jetzt kann kein keine können mein mir mit morgen nach nein nicht noch nur
        oder sehr sich sie sind so um und uns vielen vom von war was wenn werden wie wir wird wurde zu zum
        zur""",
    "nl": """aan al alle als alstublieft bedankt ben bent bij dan dank dat de deze die dit door een en er
        geen graag had hallo heb hebben hebt heeft helpen het hier hij hoe ik in is ja je jij jouw kan kunnen
        kunt maar me met mijn morgen naar nee niet nog nu of om ons ook op te tot u uit uw van vandaag voor
        was wat we wij wil worden wordt zal ze zijn""",
    "af": """aan al as asseblief baie by dan dankie dat die dit ek en geen hallo help het hier hierdie hoe hy
        in is ja jou jy kan maar me met my na nee nie nog nou of om ons ook op sal sy te tot u uit van vandag
        vir was wat wees wil word""",
    "sv": """alla att av bara blir de dem den det dig din ditt du där efter eller en er ett från för ha har
        hej hjälpa hur här i idag inte ja jag kan kommer med men mig min mycket nej nu när och också om oss på
        ska som så tack till vad var vi vill vår är""",
    "da": """af alle at blevet bliver dag de dem den der det dig din dit du efter eller en er et for fra har
        have hej her hjælpe hvad hvor hvordan i ikke ja jeg kan kommer med meget men mig min nej noget nu når
        og også om os på skal som så tak til var ved venligst vi vil vores være""",
    "no": """alle at av ble blir blitt dag de deg dem den der det din ditt du eller en er et etter for fra ha
        har hei her hjelpe hva hvor hvordan i ikke ja jeg kan kommer med meg men min mye nei noe nå når og
        også om oss på skal som så takk til var ved vennligst vi vil vår være å""",
    "fi": """ei en että hei huomenna hän ja jo jos kanssa kiitos kuin kun kyllä me minä miten mikä mitä mutta
        myös niin nyt ole olen olet oli ollut on ovat se sen sinua sinun sinä tai te tämä tänään vain voi voin
        voit""",
    "et": """aga aitäh ei et ja jah juba ka kas kui kuidas ma me meie mida mis nii nüüd ole olen oli oma on
        palun sa saab see selle ta te teie tere täna või""",
    "pl": """a aby ale bardzo by będzie ci co czy dla do dzisiaj dziękujemy dziękuję i jak jest jestem jutro
        już ma mam mi mogę może na nie o od pan pana pani po pomóc proszę przez się są tak te ten to twoja
        twoje twój w z za został zostało że""",
    "cs": """a aby ale ano bude by byl byla bylo co dnes do děkujeme děkuji i jak jako je jsem jsme jsou jste
        k když mi mohu má máte může na ne nebo není o od po pomoci pro prosím s se si tak ten to už v ve vaše
        vám vás váš z za zítra že""",
    "sk": """a aby ako ale alebo bol bola bolo bude by dnes do i je k keď mi má máte môže môžem na nie o od po
        pomôcť pre prosím s sa si sme som ste sú tak ten to už v vaša vaše vo vám vás váš z za zajtra áno čo
        ďakujem ďakujeme že""",
    "hr": """a ako ali bi biti da danas do ga hvala i ili iz ja je kako koji li mi mogu molim molimo može na
        ne nije o od po pomoći s sa sam se si smo ste su sutra to u vam vas vaš vaša vaše za će što""",
    "sl": """a ali bi bo da danes do ga hvala in iz ja je jutri kaj kako ki lahko mi na ne ni o od pa po
        prosim prosimo s se sem si smo so ste to tudi v vam vas vaš vaša vaše z za če""",
    "hu": """a az csak de egy el ez fel ha hogy hogyan holnap igen is kérem kérjük köszönjük köszönöm
        lesz ma meg mi mit már még nagyon nem segíthetek vagy van volt én és ön önnek""",
    "tr": """ama ben bir bu bugün da daha de değil ederim ederiz en evet gibi hayır her ile için kadar lütfen
        merhaba mi mu mı nasıl ne o olan olarak siz size sizin teşekkür teşekkürler var ve veya ya yardımcı
        yarın yok çok şimdi şu""",
    "id": """ada adalah akan anda apa atau bagaimana bantu belum besok bisa dalam dan dapat dari dengan di
        hari ini itu juga kami kamu karena kasih ke mohon nomor pada saja saya sedang selamat silakan sudah
        telah terima tidak untuk ya yang""",
    "ms": """ada adalah akan anda apa atau awak bagaimana bantu belum boleh dalam dan dapat dari daripada
        dengan di esok hari ialah ini itu juga kami kamu kasih ke kerana mohon nombor pada sahaja saya sedang
        selamat sila sudah telah terima tidak untuk ya yang""",
    "fil": """ako ang ano at ay ba hindi ikaw inyong ito iyong ka kami kayo ko kung may mga mo na namin ng
        ngayon oo opo paano para po sa salamat si""",
    "sw": """asante au cha hapana hii hiyo kama karibu katika kesho kwa la lakini leo mimi na ndiyo ni sana
        tafadhali wa wako wewe ya yako za""",
    "vi": """bạn cho chào chúng các có cảm của giúp hôm không khách là lòng một nay này quý sẽ thể trong tôi
        vui và vâng với xin đang đã được để ơn""",
    "hi": """अब अभी आज आप आपका आपकी आपके आपको इस एक और कर करें कल का कि की कृपया के कैसे को क्या गई गया
        जाएगा जी तक तो था थी धन्यवाद नमस्कार नमस्ते नहीं ने पर भी में मैं यह या रहा रही रहे लिए वह सकता सकती
        सकते से हम हाँ हां ही हूँ हूं है हैं हो होगा""",
    "mr": """आज आणि आता आपण आपला आपली आपले आपल्या आम्ही आहात आहे आहेत उद्या एक करा करू कशी कसे का काय किंवा
        की कृपया केले झाला झाली झाले तुमचा तुमची तुमचे तुमच्या तुम्हाला तुम्ही तो धन्यवाद नमस्कार नाही पण
        मध्ये मला मी या येईल शकते शकतो साठी हा ही हे हो होईल होते""",
    "ne": """अहिले आज एक का कि कृपया के को गर्न गर्नुहोस् छ छन् छु छैन तपाईं तपाईंको तपाईंलाई तपाईँको थियो
        धन्यवाद नमस्कार नमस्ते पनि भएको भयो भोलि म मा यो र लागि हामी हुन्छ हो होइन""",
    "ru": """а без будет бы был была было в вам вас ваш ваша ваше все вы да для до его если есть ещё же за
        завтра здравствуйте и из или к как когда меня мне могу может мы на не нет но о он от по пожалуйста
        помочь с сегодня сейчас спасибо так то у уже что это я""",
    "uk": """а або але без буде будь був була було в вам вас ваш ваша ваше ви все від для до допомогти дякую
        дякуємо з за завтра зараз й коли ласка мене мені ми може можу на не ні по сьогодні та так то у це ще
        що я як якщо є і із""",
    "bg": """а аз ако без беше благодаря в вас ваш ваша вашата вашият ви вие да днес до е за здравейте и или
        как какво като ли ме ми мога може моля на не ние но от по с са се сега си сме сте съм това утре че
        ще""",
    "mk": """а ако без беше благодарам вас ваш ваша вашата вашиот ве ви вие во да денес до е за здраво и или
        како ли ме ми можам може молам на не ние но од по се сега си сме со сте сум тоа утре што ја ќе""",
    "sr": """а ако али без би бити вам вас ваш ваша ваше ви да данас до за и из или како ли ми могу може
        молим на не није од по с са сам се си смо сте су то у хвала шта што ја је ће""",
    "ar": """أن أنا أنت أو إلى إن التي الذي الآن اليوم تم شكرا طلبك على عن غدا فضلك في قد كان كيف لا لقد لك
        لم ما مرحبا مساعدتك مع من نحن نعم هذا هذه هل هو هي و يرجى يمكن يمكنك يمكنني""",
    "fa": """آن از است امروز اگر این با برای بله به تا خواهد در را سلام شد شده شما فردا لطفا ما متشکرم ممنون
        من می نه نیست هست هم و چه کنم کنید که یا یک""",
    "ur": """آج آپ اب اس اور ایک براہ بھی تھا سے شکریہ لیے میں نہیں نے پر کا کر کرم کریں کو کہ کی کیا کے گا
        گیا ہاں ہم ہو ہوں ہیں ہے یا یہ""",
}

FUNCTION_WORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}
