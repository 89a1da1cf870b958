"""Words that mean the same, within a language and across English, German, Spanish, Russian and Chinese.

One meaning a line (an indent continues it), named by its first word.
A word matches with any ending when it ends in `~`.
Meanings under one `[heading]` exclude each other: [subject ...] ones tell apart what two entries are about,
and [value ...] ones are rival answers to one question.
"""

GLOSSARY = """
reply replies answer~ respon~ antwort~ respuesta~ contest~ ответ~ отвеч~ 回复 回答 答复
write writes writing written schreib~ geschrieben escrib~ escrit~ писат~ пиш~ 写 撰写
speak~ talk~ communicat~ sprech~ spricht habl~ comunic~ говор~ обща~ 说 交流 沟通
conclusion~ verdict upfront fazit conclusión вывод~ 结论
first start~ begin~ lead zuerst beginn~ primero empie~ сначала начин~ 先 开始 开头
explain~ explanation~ reasoning erklär~ explic~ объясн~ 解释 说明
summary summar~ digest zusammenfass~ resum~ сводк~ резюме 总结 摘要
emoji~ emoticon~ smiley~ эмодзи смайл~ 表情 表情符号
bullet~ list lists liste~ stichpunkt~ aufzählung~ lista~ viñeta~ спис~ 列表 要点 清单
table tables tabelle~ tabla~ таблиц~ 表格
example~ beispiel~ ejemplo~ пример~ 例子 示例
address~ adress~ anschrift dirección адрес~ 地址
name nombre имя имени 名字 姓名 称呼
email~ mail mails e-mail~ correo~ почт~ письм~ 邮件 邮箱
phone~ call calls telefon~ anruf~ handy teléfono~ llamad~ móvil телефон~ звон~ 电话 手机
message~ nachricht~ mensaje~ сообщени~ 消息
send~ sent schick~ send~ verschick~ versend~ envi~ enví~ mand~ отправ~ присыл~ 发送 发给 发
ask asks asking confirm~ approv~ permission frag~ nachfrag~ bestätig~
    rückfrage pregunt~ confirm~ спраш~ спрос~ подтвер~ 确认 询问 问 同意
remind~ erinner~ record~ recuérd~ avis~ напом~ 提醒
before prior ahead advance vor vorher bevor antes перед заранее прежде 之前 提前 前
after afterwards danach después tras после 之后 后
delete~ deleting remov~ rm lösch~ borr~ elimin~ удал~ 删除 删
check~ verif~ review~ prüf~ kontroll~ revis~ comprob~ провер~ 检查 审核 核对
test tests testing prueba~ тест~ 测试
run runs running execut~ ausführ~ ejecut~ запус~ 运行 执行 跑
deploy~ release~ despl~ депло~ релиз~ выклад~ 部署 发布 上线
pr prs pull-request merge-request 合并请求
commit~ push~ коммит~ пуш~ 提交 推送
direct~ straight direkt~ напрямую 直接
branch~ rama ветк~ 分支
change changes änderung~ cambios изменени~ 改动 修改
backup~ back-up backed sicherung~ gesichert respaldo~ copia~ бэкап~ резервн~ 备份
server~ servidor~ сервер~ 服务器
database~ db datenbank~ бд баз~ 数据库
file files datei~ archivo~ fichero~ файл~ 文件
folder~ director~ dir ordner~ verzeichnis~ carpeta~ папк~ каталог~ 目录 文件夹
project~ repo repos repositor~ projekt~ proyecto~ проект~ репозитор~ 项目 仓库
port ports puerto порт порту 端口
code código код кода коде 代码
comment~ kommentar~ comentario~ комментар~ 注释
format~ формат~ 格式
indent~ einrück~ sangr~ отступ~ 缩进
encod~ kodier~ codific~ кодировк~ 编码
computer~ laptop~ notebook rechner ordenador~ portátil компьютер~ ноутбук~ 电脑 笔记本
print~ druck~ impr~ печат~ принтер~ 打印 打印机
photo~ picture~ image~ foto~ bild bilder imagen~ фото~ снимк~ 照片 图片
document~ docs dokument~ unterlagen документ~ 文档
report~ bericht~ informe~ отчет~ 报告 报表 汇报
note notes notiz~ nota notas apuntes заметк~ 笔记
save saves saved saving speicher~ ableg~ abgelegt guard~ сохран~ хран~ 保存 存放 存
invoice~ bill bills billing rechnung~ factur~ счет~ 发票 账单
receipt~ beleg~ quittung~ recibo~ чек чеки 收据
pay pays paid payment~ payable zahl~ bezahl~ pago~ paga~ оплат~ плат~ 付款 支付
price~ cost~ rate rates fee fees charge~ preis~ kost~ stundensatz
    precio~ cuesta~ tarifa~ cobra~ цен~ стои~ ставк~ 价格 费用 收费
budget~ presupuesto~ бюджет~ 预算
tax taxes vat steuer~ umsatzsteuer mwst impuesto~ iva налог~ ндс 税
rent rents miete alquiler аренд~ 房租 租金
customer~ client~ kunde~ kundin клиент~ заказчик~ 客户 顾客
supplier~ vendor~ lieferant~ proveedor~ поставщик~ 供应商
order orders ordered bestell~ pedido~ заказ~ 订单 订货 下单
deliver~ ship ships shipping shipment~ liefer~ versand entreg~ reparto достав~ 发货 配送 送货 快递
shop store laden geschäft tienda магазин~ 店 店铺
office büro oficina офис~ 办公室
company firm firma unternehmen empresa компани~ 公司
boss manager supervisor chef chefin vorgesetzt~ jefe jefa начальни~ руководител~ 老板 经理 领导 导师
team~ equipo команд~ 团队
meeting~ standup~ stand-up sync besprechung~ reunión reuniones встреч~ совещани~ созвон~ планерк~ 会议 开会 例会 周会
schedul~ book books booking~ appointment~ termin~ cita citas agend~ назнач~ 安排 预约
work works working job employed arbeit~ beruf~ trabaj~ работ~ 工作 上班
teach~ taught lehr~ unterricht~ profesor~ maestr~ enseñ~ учител~ препода~ 老师 教师 教
student~ pupil~ schüler~ alumn~ estudiante~ студент~ ученик~ 学生
learn~ study studies studying lern~ studier~ aprend~ estudi~ учит изуча~ 学习 学
school~ schule escuela colegio instituto школ~ 学校
class classes lesson~ course~ kurs~ clase~ curso~ урок~ заняти~ курс~ 课 课程
cite citation~ referenc~ zitier~ zitat~ bibliogr~ цитир~ ссылк~ 引用 参考文献
thesis dissertation paper papers tesis диссертаци~ стать~ 论文
nurse~ nursing pfleger~ krankenschwester enfermer~ медсестр~ 护士
doctor~ physician gp arzt ärztin hausarzt médic~ врач~ 医生
developer~ programmer~ engineer~ entwickler~ ingenieur~ desarrollador~ programador~
    ingenier~ разработчик~ программист~ инженер~ 工程师 程序员 开发
patient~ paciente~ пациент~ 病人 患者
medic~ pill~ tablet~ medikament~ pastilla~ лекарств~ таблетк~ 药
allerg~ alérg~ alerg~ intoleran~ unverträg~ аллерги~ 过敏
peanut~ erdnuss~ erdnüsse cacahuete~ maní арахис~ 花生
nut nuts nuss nüsse nueces орех~ 坚果
seafood shellfish shrimp meeresfrüchte marisco~ морепродукт~ 海鲜 虾
dairy milk lactos~ laktos~ milch~ leche lácteo~ молок~ молоч~ лактоз~ 牛奶 乳糖
meat vegetarian~ vegetari~ fleisch~ carne мяс~ вегетариан~ 肉 素食 吃素
spicy scharf~ picante остр~ 辣
sugar zucker azúcar сахар~ 糖
eat eats eating food meal~ diet dish dishes isst essen come comer comida~ ест еда еду блюд~ 吃 饮食 菜
drink~ trink~ bebe toma пьет пить 喝
recipe~ cook~ rezept~ koch~ receta~ cocin~ рецепт~ 食谱 菜谱 做饭
live living reside~ based home wohn~ lebt vive живет 住 住在 家住
car cars drives vehicle auto wagen fährt coche conduce машин~ автомобил~ 车 开车
train trains rail zug bahn tren trenes поезд поездом поезде 火车 高铁
flight~ fly flies flying plane flug~ flieg~ vuelo~ avión самолет~ рейс~ 飞机 航班
travel~ trip trips reise~ viaj~ поездк~ путешеств~ командировк~ 旅行 出差
seat~ sitz~ platz asiento~ мест~ 座位
exercis~ workout~ gym training trains sport~ trainier~ entren~ gimnasio ejercicio~ трениров~ спортзал~ 健身 锻炼 运动
jog~ laufen joggt corre correr бега~ пробежк~ 跑步
water~ irrigat~ gieß~ wasser rieg~ regar agua полив~ вод~ 浇水 水
child children kid kids kind kinder niño~ hijos ребен~ дет~ 孩子
birthday born geburtstag cumpleaños рождения 生日
timezone tz zeitzone horaria пояс~ 时区
time times uhrzeit zeit horario~ врем~ 时间
hour hours stunde~ hora horas час часа часов 小时
minute~ min minuto~ минут~ 分钟
day days tag tage tagen día días день дня дней 天
date dates datum fecha~ дат~ 日期
year years jahr jahre jahren año años год года лет 年 岁
unit units measure~ einheit~ maße unidad~ medida~ единиц~ 单位
temperatur~ degree~ grad grado~ температур~ градус~ 温度
spell~ rechtschreib~ ortograf~ орфограф~ 拼写
language~ sprache~ idioma~ язык~ 语言
tone style stil ton tono estilo тон стил~ 语气 风格
maximum max limit~ cap höchstens maximal máximo максимум лимит~ 最多 上限 不超过
open opens opening öffn~ geöffnet abre~ abiert~ откры~ 营业 开门
close closes closed closing geschlossen schließ~ ruhetag cierra~ cerrad~ закры~ выходно~ 关门 休息
post posts posting publish~ veröffentlich~ public~ публик~ пост~ 发帖
contract~ vertrag~ contrato~ договор~ 合同
translat~ übersetz~ traduc~ перевод~ 翻译
music musik música музык~ 音乐
dependenc~ package~ paket~ abhängigkeit~ paquete~ dependencia~ пакет~ зависимост~ 依赖
[value length]
short~ brief~ concise~ terse succinct kurz~ knapp~ breve~ cort~ concis~ кратк~ коротк~ лаконич~ 简洁 简短 精简 简明
long longer detail~ thorough~ verbose elaborate in-depth ausführlich~ lang
    lange detall~ larg~ extens~ подробн~ развернут~ длинн~ 详细 详尽
[value register]
formal~ siezen gesiezt förmlich~ usted вы официальн~ формальн~ 正式 您
informal~ casual~ du duzen geduzt locker~ tú tute~ ты неформальн~ 随意 口语
[value language]
english englisch~ inglés английск~ по-английски 英文 英语
german deutsch~ alemán немецк~ по-немецки 德语
spanish spanisch~ español castellano испанск~ 西班牙语
russian russisch~ ruso русск~ по-русски 俄语
chinese mandarin chinesisch~ chino китайск~ 中文 汉语
french französisch~ francés французск~ 法语
[value spelling]
american amerikanisch~ 美式
british britisch~ 英式
[value units]
metric metrisch~ métric~ метрическ~ celsius gram~ kilo~ 公制 摄氏
imperial~ fahrenheit cups ounces pounds miles 英制 华氏
[value indent]
tabs tabulador~ табы табуляци~ 制表符
spaces leerzeichen espacios пробел~ 空格
[value theme]
dark dunk~ oscur~ темн~ 深色 暗色
light hell helle~ claro светл~ 浅色
[value seat]
window fenster~ ventan~ окн~ 靠窗
aisle gang gangplatz pasillo проход~ 过道
[value drink]
coffee espresso kaffee café кофе 咖啡
tea tee té чай 茶
[value currency]
euro~ eur евро 欧元
dollar~ usd dólar~ доллар~ 美元
ruble~ rub руб~ 卢布
yuan rmb cny 元 人民币
[value daytime]
morning~ morgens vormittag~ früh mañanas утр~ 早上 上午 早晨
afternoon~ nachmittag~ tarde tardes днем 下午
evening~ night~ abend~ nacht~ noche~ вечер~ ноч~ 晚上 夜里 晚 凌晨
[value period]
daily täglich diari~ ежедневн~ 每天 每日
weekly week weeks woche~ wöchentlich semana~ недел~ еженедельн~ 每周 周
monthly month months monat~ mes meses mensual~ месяц~ ежемесячн~ 每月 月
quarter~ quartal~ trimestr~ квартал~ 季度
[value weekday]
monday~ montag~ lunes понедельник~ 周一 星期一 每周一
tuesday~ dienstag~ martes вторник~ 周二 星期二 每周二
wednesday~ mittwoch~ miércoles среда среду средам 周三 星期三 每周三
thursday~ donnerstag~ jueves четверг~ 周四 星期四 每周四
friday~ freitag~ viernes пятниц~ 周五 星期五 每周五
saturday~ samstag~ sábado~ суббот~ 周六 星期六 每周六
sunday~ sonntag~ domingo~ воскресень~ 周日 星期日 周天 每周日
[subject days]
weekend~ wochenende~ выходные выходным 周末
weekday~ werktag~ laborable~ будн~ 工作日
[subject stage]
staging стейдж~ тестовый тестовом testserver 测试环境 测试服务器 预发
production prod produktion~ produktiv~ producción прод продакш~ боево~ 生产 生产环境 线上
dev development local~ lokal~ локальн~ 本地 开发环境
[subject tier]
frontend~ фронтенд~ 前端
backend~ бэкенд~ 后端
[subject person]
wife ehefrau frau esposa mujer жена жены жене 妻子 老婆
husband ehemann mann marido esposo муж мужа 丈夫 老公
daughter~ tochter hija дочь дочк~ дочери 女儿
son sohn hijo сын~ 儿子
mother mum mom mutter mama madre mamá мам~ мать 妈妈 母亲
father dad vater papa padre papá пап~ отец отца 爸爸 父亲
sister schwester hermana сестр~ 姐姐 妹妹
brother bruder hermano брат брата 哥哥 弟弟
dog dogs hund~ perr~ собак~ пес 狗
cat cats katze~ kater gat~ кот кота кошк~ 猫
[subject season]
summer sommer~ verano лето летом 夏天 夏季
winter~ invierno зим~ 冬天 冬季
[subject sphere]
personal privat~ личн~ 个人 私人
business geschäftlich~ рабоч~ 商务
"""

NUMBERS = """
0 gratis gratuita gratuito kostenlos бесплатно 免费
1 one
2 two twice zwei dos два две двух 两 二
3 three drei tres три трех 三
4 four vier cuatro четыре 四
5 five fünf cinco пять пяти 五
6 six sechs seis шесть 六
7 seven sieben siete семь 七
8 eight acht ocho восемь 八
9 nine neun nueve девять 九
10 ten zehn diez десять 十
12 twelve zwölf doce двенадцать 十二
14 fourteen vierzehn catorce 十四
15 fifteen fünfzehn quince пятнадцать 十五
20 twenty zwanzig veinte двадцать 二十
30 thirty dreißig treinta тридцать 三十
"""

# Abbreviations that a model reads one way only.
CLEAR_ABBREVIATIONS = """
ai am apa api aws bmw bsc cd ceo cet cfo ci cli cm cny cpu crm css csv cto db diy dns est eu eur faq gb gbp gcp git
gmt gnu gpu hr icu id ide ios ip iso ist it iva js jst kde kg km llm mac mb mba mit ml mla msc nas nhs npm nyc ok os
pc pdf phd php pm pr pst qa ram raw rub sap seo sms sql ssh tb tdd ts tv uae ui uk url us usa usb usd utc ux vat vpn
vs vw wsl xml zsh
"""
